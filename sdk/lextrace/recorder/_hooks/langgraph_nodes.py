"""Finds the app's function behind a LangGraph node, which LangChain's callbacks do not name."""

import inspect
import sys
from types import FrameType

from lextrace.recorder._call_sites import CallSite, is_app_file

_DEEPEST = 12


def starting_node() -> CallSite | None:
    """A node's start is announced by a sequence, whose first step holds the function."""
    frame: FrameType | None = sys._getframe(1)
    for _ in range(_DEEPEST):
        if frame is None:
            break
        if frame.f_globals.get("__name__", "").startswith("langgraph."):
            first = next(iter(getattr(frame.f_locals.get("self"), "steps", ())), None)
            function = getattr(first, "func", None) or getattr(first, "afunc", None)
            code = getattr(inspect.unwrap(function), "__code__", None) if function else None
            return CallSite.of_code(code) if code and is_app_file(code.co_filename) else None
        frame = frame.f_back
    return None
