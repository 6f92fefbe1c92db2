"""Message objects that the recorder has seen, and how to find them in an app's state."""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from lextrace._providers.messages import ROLES
from lextrace.recorder import _ids
from lextrace.recorder._mutations.message_content import canonical, copied, essence
from lextrace.recorder._mutations.watched_step import WatchedStep
from lextrace.recorder._privacy import Privacy, to_json

MOST_REMEMBERED = 50_000
_DEEPEST = 6
_MOST_VISITS = 20_000  # Of things that are not messages, in one state.
_LEAVES = frozenset((str, int, float, bool, bytes, type(None)))

View = Callable[[Any], Any]
views: dict[type, View] = {}  # A framework's message class, and how to read one without copying.


class Seen:
    """One message object, with a copy of what it last said."""

    __slots__ = ("copy", "digest", "draft_of", "ended_call", "key", "message", "rendered", "view")

    def __init__(self, message: Any, privacy: Privacy) -> None:
        self.message = message
        self.view = _view_of(message) or _itself
        self.key = f"{_ids.bits(64):016x}"
        self.draft_of: WatchedStep | None = None  # The step that may still polish it.
        # If a bare call sent it last: that call's conversation, and its request's fields.
        self.ended_call: tuple[str, Mapping[str, Any]] | None = None
        self.accept(copied(self.view(message)), privacy)

    def accept(self, copy: dict[str, Any], privacy: Privacy) -> None:
        self.copy = copy
        self.rendered: str | None = None
        said = canonical(essence(copy))
        said.pop("name", None)
        self.digest = privacy.digest(to_json(said))

    @property
    def role(self) -> str:
        return ROLES.get(str(self.copy.get("role")), "user" if "role" in self.copy else "tool")

    @property
    def abandoned(self) -> bool:
        """Nobody else holds it: one reference is ours, and one is this call's argument."""
        return sys.getrefcount(self.message) <= 2


class Memory:
    """Outlives a trace, because a history is edited between two turns too."""

    def __init__(self) -> None:
        self.by_id: dict[int, Seen] = {}
        self._credit = 0

    def add(self, message: Any, privacy: Privacy) -> Seen:
        # A dict takes no weak reference, so the dead are found by a scan that new text pays for.
        seen = Seen(message, privacy)
        content = seen.copy.get("content")
        self._credit -= 1 + (len(content) // 4096 if isinstance(content, str) else 0)
        if self._credit <= 0:
            alive = [pair for pair in self.by_id.items() if not pair[1].abandoned]
            self.by_id = dict(alive[-MOST_REMEMBERED:])
            self._credit = 32 + len(self.by_id) // 8
        self.by_id[id(message)] = seen
        return seen


def find_messages(state: Any) -> list[Any]:
    """The message objects anywhere in a node's input or output, in order."""
    found: list[Any] = []
    classes = tuple(views)
    visits = _MOST_VISITS

    def visit(items: Any, depth: int) -> None:
        nonlocal visits
        for item in items:
            if type(item) in _message_types or _is_message(item, classes):
                found.append(item)
                continue
            visits -= 1
            if visits <= 0:
                return
            if depth and type(item) not in _LEAVES:
                visit(_inside(item), depth - 1)

    visit((state,), _DEEPEST)
    return found


_message_types: dict[type, View] = {}  # Spares a slow `isinstance` for every message at every step.


def _is_message(item: Any, classes: tuple[type, ...]) -> bool:
    if type(item) in _LEAVES:
        return False
    if isinstance(item, dict):
        role = item.get("role")
        spoken = "content" in item or "parts" in item or "tool_calls" in item
        return spoken and isinstance(role, str) and role in ROLES
    return any(base in classes for base in type(item).__mro__)


def _inside(item: Any) -> Any:
    if isinstance(item, dict):
        return list(item.values())
    if isinstance(item, list | tuple | deque):
        return list(item) if item and type(item[0]) is not float else ()
    if hasattr(type(item), "__pydantic_fields__"):
        return list(vars(item).values())
    if dataclasses.is_dataclass(item):
        return [getattr(item, field.name, None) for field in dataclasses.fields(item)]
    return (item.arg,) if type(item).__name__ == "Send" else ()


def _view_of(message: Any) -> View | None:
    kind = type(message)
    if kind not in _message_types:
        for base in kind.__mro__:
            if base in views:
                _message_types[kind] = views[base]
    return _message_types.get(kind)


def _itself(message: Any) -> Any:
    return message
