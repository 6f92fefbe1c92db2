"""Learns which step assigned to a LangChain message, or took a list out of it."""

import sys
from functools import wraps
from types import ModuleType
from typing import Any

from lextrace.recorder._boundary import quietly
from lextrace.recorder._call_sites import call_site
from lextrace.recorder._context import innermost
from lextrace.recorder._mutations import messages, watch
from lextrace.recorder._pipeline import Pipeline

_WATCHED = frozenset(("content", "tool_calls", "name", "tool_call_id", "status", "role"))
# Libraries read every message at every step. A read by one of them shows no intent to edit.
_LIBRARIES = ("langchain", "langgraph", "langsmith", "pydantic", "lextrace.", "openinference")
_ROLES = {"AIMessageChunk": "ai", "HumanMessageChunk": "human", "ToolMessageChunk": "tool"}


def view(message: Any) -> dict[str, Any]:
    fields = message.__dict__
    kind = fields.get("type")
    return {
        "role": fields.get("role") or _ROLES.get(kind, kind),
        "content": fields.get("content"),
        "tool_calls": fields.get("tool_calls"),
        "name": fields.get("name"),
        "tool_call_id": fields.get("tool_call_id"),
        "status": fields.get("status"),
    }


class _Field:
    """Stands in for a field that may hold a list. Pydantic, which asks the class, finds nothing."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, message: Any, owner: type | None = None) -> Any:
        if message is None:
            raise AttributeError(self._name)
        try:
            value = message.__dict__[self._name]
        except KeyError:
            raise AttributeError(self._name) from None
        if type(value) is list and id(message) in watch.memory.by_id:
            reader = sys._getframe(1)
            by_library = reader.f_globals.get("__name__", "").startswith(_LIBRARIES)
            if not by_library or reader.f_code.co_name == "content_blocks":
                _held(message)
        return value

    def __set__(self, message: Any, value: Any) -> None:
        message.__dict__[self._name] = value

    def __delete__(self, message: Any) -> None:
        if message.__dict__.pop(self._name, self) is self:
            raise AttributeError(self._name)


@quietly
def _held(message: Any) -> None:
    if step := innermost():
        step.watch.held(step, message)


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    base = module.BaseMessage
    messages.views[base] = view
    base.content = _Field("content")
    module.AIMessage.tool_calls = _Field("tool_calls")
    assign = base.__setattr__

    @wraps(assign)
    def assign_watched(message: Any, name: str, value: Any) -> None:
        seen = watch.memory.by_id.get(id(message)) if name in _WATCHED else None
        if seen is None:
            return assign(message, name, value)  # type: ignore[no-any-return]
        step = quietly(innermost)()
        with watch.lock:
            if step is not None:
                quietly(step.watch.before_assignment)(step, seen)
            assign(message, name, value)
            seen.assigned_at = quietly(call_site)()
            if step is not None:
                quietly(step.watch.after_assignment)(step, seen)
        return None

    base.__setattr__ = assign_watched
