"""An edit that `protect` stopped, and the error that reports it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

OnMutation = Literal["raise", "contain"]


@dataclass(frozen=True, slots=True)
class Edit:
    """An edit that a node made to its own copy. With no `fields`, it was to the list itself."""

    location: str
    fields: tuple[str, ...]
    original: Any = field(repr=False)
    edited: Any = field(repr=False)

    def __str__(self) -> str:
        """Names the place only: the words may be privileged, and this goes into logs."""
        what = ", ".join(self.fields[:5]) or "the items"
        return f"{what} of {self.location or 'its input'}"


class MutationError(RuntimeError):
    """A node edited earlier messages. They are unchanged, and its update was not applied."""

    def __init__(self, node: str, attempts: Sequence[Edit]) -> None:
        super().__init__(node, attempts)
        self.node = node
        self.attempts = attempts

    def __str__(self) -> str:
        more = f" and {len(self.attempts) - 1} more" if len(self.attempts) > 1 else ""
        return (
            f"node {self.node!r} tried to change {self.attempts[0]}{more}. To replace a message, "
            "return a new one with the same id; to drop one, return a RemoveMessage"
        )
