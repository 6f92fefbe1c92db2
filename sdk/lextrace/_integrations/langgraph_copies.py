"""The copies of messages that one run of one node works on, and the edits that it made."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.types import Send

from lextrace.envelope import _copies
from lextrace.envelope._copies import Path, parts_of, put, with_parts
from lextrace.envelope._edits import Edit
from lextrace.envelope.frozen import MAX_DEPTH, SCALARS
from lextrace.envelope.message import Envelope

_ROLES = ("user", "assistant", "system", "developer", "tool", "function", "model", "human", "ai")
_GONE = object()


@dataclass(slots=True)
class _Lent:
    """A message, or a container on the way to one."""

    path: Path
    original: Any
    twin: Any
    parts: dict[Any, Any]  # A message's as they were in the original; a container's as lent.
    is_message: bool


class NodeCopies:
    """Lends a node copies of the messages in its state. Everything else stays shared."""

    def __init__(self, reduced: Container[str]) -> None:
        self._reduced = reduced  # The keys of the state whose updates pass through a reducer.
        self._lent: dict[int, _Lent] = {}
        self._returned: set[int] = set()

    def lend(self, state: Any, path: Path = ()) -> Any:
        return self._lend(state, path, {})

    def _lend(self, value: Any, path: Path, seen: dict[int, Any]) -> Any:
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = value
        parts = parts_of(value)
        if parts is None or len(path) > MAX_DEPTH:
            return value
        is_message = isinstance(value, BaseMessage) or (bool(path) and _reads_as_message(parts))
        if is_message:
            twin = _copies.private_copy(value)
        else:
            inner = (key for key, part in parts.items() if type(part) not in SCALARS)
            lent = {key: self._lend(parts[key], (*path, key), seen) for key in inner}
            held = {key: part for key, part in lent.items() if self._is_guarded(part)}
            if not held:
                return value
            twin, parts = with_parts(value, held), parts | held
        seen[id(value)] = twin
        self._lent[id(twin)] = _Lent(path, value, twin, parts, is_message)
        return twin

    def _is_guarded(self, value: Any) -> bool:
        return id(value) in self._lent or isinstance(value, Envelope)

    def take_back(self, output: Any) -> Any:
        """`output` with the originals in place of the copies, so that no edit leaves by it."""
        return self._take_back(output, {}, 0) if self._lent else output

    def _take_back(self, value: Any, seen: dict[int, Any], depth: int) -> Any:
        if id(value) in seen:
            return seen[id(value)]
        if lent := self._lent.get(id(value)):
            if lent.is_message:
                return lent.original
            self._returned.add(id(value))
        seen[id(value)] = value
        parts = {"arg": value.arg} if isinstance(value, Send) else parts_of(value)
        if parts is None or isinstance(value, BaseMessage) or depth > MAX_DEPTH:
            return value
        restored = {
            key: original
            for key, part in parts.items()
            if type(part) not in SCALARS
            and (original := self._take_back(part, seen, depth + 1)) is not part
        }
        if restored:
            seen[id(value)] = with_parts(value, restored)
        return seen[id(value)]

    def settle(self) -> list[Edit]:
        """Pass the harmless edits on to the originals, and return the others."""
        attempts: list[Edit] = []
        for lent in list(self._lent.values()):
            if lent.is_message:
                attempts.extend(self._settle_message(lent))
            elif id(lent.twin) not in self._returned:
                attempts.extend(self._settle_container(lent))
            elif self._drops_in_vain(lent):  # Otherwise what is returned is a declared update.
                attempts.append(Edit(_copies.spell(lent.path), (), lent.original, lent.twin))
        return attempts

    def edited_messages(self) -> list[Edit]:
        """The edits so far, for a node that is still running."""
        edits = (_edit_to(lent) for lent in list(self._lent.values()) if lent.is_message)
        return [edit for edit in edits if edit.fields]

    def _drops_in_vain(self, lent: _Lent) -> bool:
        """A reducer keeps a message that a returned list leaves out; the node meant it to go."""
        key = lent.path[0] if len(lent.path) == 1 else None
        if not isinstance(lent.twin, list) or key is None or key not in self._reduced:
            return False
        kept = set(map(_identity, lent.twin))
        return any(_identity(message) not in kept for message in lent.parts.values())

    def _settle_message(self, lent: _Lent) -> Iterator[Edit]:
        now = parts_of(lent.twin) or {}
        changed = list(_copies.differences(lent.parts, now))
        if not changed:
            return
        if (edit := _edit_to(lent)).fields:
            yield edit
            return
        for name in {path[0] for path in changed} & now.keys():
            # Replaced, not edited: a parallel node may be copying the old value right now.
            put(lent.original, name, _copies.private_copy(now[name]))

    def _settle_container(self, lent: _Lent) -> Iterator[Edit]:
        now = parts_of(lent.twin) or {}
        if not lent.path and not isinstance(lent.twin, list):
            return  # LangGraph makes the state itself anew for each node.
        moved = [key for key, part in lent.parts.items() if now.get(key, _GONE) is not part]
        is_list = isinstance(lent.twin, list)
        if any(is_list or self._is_guarded(lent.parts[key]) for key in moved):
            yield Edit(_copies.spell(lent.path), (), lent.original, lent.twin)
            return
        for key in [*moved, *(key for key in now if key not in lent.parts)]:
            if is_list:
                lent.original.append(self.take_back(now[key]))
            elif key in now:
                put(lent.original, key, self.take_back(now[key]))
            elif isinstance(lent.original, dict):
                lent.original.pop(key, None)


def _edit_to(lent: _Lent) -> Edit:
    """With no fields if the message says what it said."""
    now = parts_of(lent.twin) or {}
    changed = _copies.differences(lent.parts, now)
    paths = (path for path in changed if not _copies.is_bookkeeping(path, lent.parts, now))
    return Edit(
        _copies.spell(lent.path), tuple(map(_copies.spell, paths)), lent.original, lent.twin
    )


def _identity(message: object) -> object:
    return getattr(message, "id", None) or id(message)


def _reads_as_message(parts: dict[Any, Any]) -> bool:
    role = parts.get("role")
    says = "content" in parts or "tool_calls" in parts or "parts" in parts
    return says and isinstance(role, str) and role in _ROLES
