"""Where in the app's own code something happens, as opposed to in a library."""

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePath
from types import CodeType, FrameType
from typing import NamedTuple

_STANDARD_LIBRARY = f"{PurePath(os.__file__).parent}{os.sep}"
_LEXTRACE = f"{PurePath(__file__).parents[1]}{os.sep}"
_INSTALLED = frozenset(("site-packages", "dist-packages"))
# Frames above an event loop belong to whoever started the loop, not to the running task.
_EVENT_LOOPS = frozenset(
    str(PurePath(_STANDARD_LIBRARY, "asyncio", name)) for name in ("events.py", "runners.py")
)


class CallSite(NamedTuple):
    file: str
    function: str
    line: int

    @classmethod
    def of_frame(cls, frame: FrameType) -> "CallSite":
        return cls(frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno)

    @classmethod
    def of_code(cls, code: CodeType) -> "CallSite":
        """Where a function is defined."""
        return cls(code.co_filename, code.co_name, code.co_firstlineno)


def call_site() -> CallSite | None:
    """The nearest line of the app's own code. None in a thread or task that runs none of it."""
    frame = next(app_frames(), None)
    return frame and CallSite.of_frame(frame)


def app_frames() -> Iterator[FrameType]:
    """The app's own frames in this thread or task, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and (file := frame.f_code.co_filename) not in _EVENT_LOOPS:
        if is_app_file(file):
            yield frame
        frame = frame.f_back


@lru_cache(maxsize=8192)
def is_app_file(file: str) -> bool:
    if file.startswith("<"):  # Generated or frozen code, unless it was typed in.
        return file.startswith(("<stdin", "<python-input", "<ipython-input"))
    return not file.startswith((_STANDARD_LIBRARY, _LEXTRACE)) and _INSTALLED.isdisjoint(
        PurePath(file).parts
    )
