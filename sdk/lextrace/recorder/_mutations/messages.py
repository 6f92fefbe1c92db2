"""Message objects that the recorder has seen, and how to find them in an app's state."""

import dataclasses
import sys
from collections import deque
from collections.abc import Callable, ItemsView, Iterable, Mapping
from typing import Any

from lextrace._providers.messages import ROLES
from lextrace.recorder import _ids
from lextrace.recorder._call_sites import CallSite
from lextrace.recorder._mutations.message_content import copied, spelling
from lextrace.recorder._mutations.watched_step import WatchedStep
from lextrace.recorder._privacy import Privacy

MOST_REMEMBERED = 50_000
_DEEPEST = 6
_MOST_VISITS = 20_000  # Of things that are not messages, in one state.
_LEAVES = frozenset((str, int, float, bool, bytes, type(None)))

View = Callable[[Any], Any]
views: dict[type, View] = {}  # A framework's message class, and how to read one without copying.


class Run:
    """What a message remembers of the run that used it last."""

    __slots__ = ("reply",)

    def __init__(self) -> None:
        self.reply = ""  # Its latest, from a call with no framework around it.


class Seen:
    """One message object, with a copy of what it last said."""

    __slots__ = (
        "assigned_at",
        "copy",
        "digest",
        "draft_of",
        "ended_call",
        "fields",
        "followed_by",
        "has_grown",
        "key",
        "message",
        "rendered",
        "run",
        "view",
    )

    def __init__(self, message: Any, privacy: Privacy) -> None:
        self.message = message
        self.view = _view_of(message) or _itself
        self.key = f"{_ids.bits(64):016x}"
        self.run: Run | None = None
        # The key and digest of the message that last ended its history, and how far on that was.
        self.followed_by: tuple[str, str, int] | None = None
        self.has_grown = False
        self.draft_of: WatchedStep | None = None  # The step that may still polish it.
        # If a bare call sent it last: that call's conversation, and its request's fields.
        self.ended_call: tuple[str, Mapping[str, Any]] | None = None
        self.accept(copied(self.view(message)), privacy)

    def take_over(self, original: "Seen", privacy: Privacy) -> None:
        """Become a shallow copy's record, so that an edit of the list that both hold shows here."""
        self.key, self.run, self.followed_by = original.key, original.run, original.followed_by
        self.has_grown = original.has_grown
        content = self.copy["content"]
        self.accept({**self.copy, "content": original.copy.get("content")}, privacy)
        original.accept({**original.copy, "content": content}, privacy)

    def accept(self, copy: dict[str, Any], privacy: Privacy) -> None:
        self.copy = copy
        # For an object, the attributes behind its view, which are compared without making one.
        self.fields: ItemsView[str, Any] | None = None
        if self.view is not _itself:
            own = vars(self.message)
            self.fields = {k: copy.get(k, own[k]) for k in (*copy, "type") if k in own}.items()
        self.assigned_at: CallSite | None = None  # Of a change that is still to be compared.
        self.rendered: str | None = None
        self.digest = privacy.digest(spelling(copy))

    @property
    def role(self) -> str:
        return ROLES.get(str(self.copy.get("role")), "user" if "role" in self.copy else "tool")

    @property
    def abandoned(self) -> bool:
        """Nobody else holds it, or its list: one reference is ours, one is the call's argument."""
        if sys.getrefcount(self.message) > 2:
            return False
        return _list_of(self.message) is None or sys.getrefcount(self.message["content"]) <= 2


class Memory:
    """Outlives a trace, because a history is edited between two turns too."""

    def __init__(self) -> None:
        self.by_id: dict[int, Seen] = {}
        self._by_list: dict[int, Seen] = {}  # By the id of the list that is its content.
        self._credit = 0

    def add(self, message: Any, privacy: Privacy) -> Seen:
        # A dict takes no weak reference, so the dead are found by a scan that new text pays for.
        seen = Seen(message, privacy)
        content = seen.copy.get("content")
        self._credit -= 1 + (len(content) // 4096 if isinstance(content, str) else 0)
        if self._credit <= 0:
            alive = [pair for pair in self.by_id.items() if not pair[1].abandoned]
            self.by_id = dict(alive[-MOST_REMEMBERED:])
            self._by_list = {k: s for k, s in self._by_list.items() if id(s.message) in self.by_id}
            self._credit = 32 + len(self.by_id) // 8
        self.by_id[id(message)] = seen
        if (blocks := _list_of(message)) is not None:
            original = self._by_list.get(id(blocks))
            if original and _list_of(original.message) is blocks:
                seen.take_over(original, privacy)
                if sys.getrefcount(original.message) <= 2:
                    self.by_id.pop(id(original.message), None)
            self._by_list[id(blocks)] = seen
        return seen


def changed(watched: Iterable[Seen]) -> list[Seen]:
    """Those that differ from their copies. It runs over a whole history at every boundary."""
    return [
        seen
        for seen in watched
        if not (seen.fields and seen.fields <= seen.message.__dict__.items())
        and seen.view(seen.message) != seen.copy
    ]


def _list_of(message: Any) -> list[Any] | None:
    content = message.get("content") if isinstance(message, dict) else None
    return content if isinstance(content, list) else None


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
