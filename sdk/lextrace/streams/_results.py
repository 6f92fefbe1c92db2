"""What the assembler hands back, for one chunk and for a whole stream."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from lextrace._providers.draft import ToolCallDelta
from lextrace._providers.faults import Fault, Reason
from lextrace.envelope import Metadata

if TYPE_CHECKING:
    from lextrace.tools import Problem

Verdict = Literal["clean", "recoverable", "refuse"]


@dataclass(frozen=True, slots=True)
class Chunk:
    """The provider's own chunk, untouched, beside what it added and the stream's context."""

    raw: Any
    text: str
    deltas: tuple[ToolCallDelta, ...]
    metadata: Metadata


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that is safe to run. `raw` is its argument text as it came."""

    name: str
    arguments: dict[str, Any]
    id: str | None
    call: int
    slot: int | None
    raw: str
    namespace: str | None = None


@dataclass(frozen=True, slots=True)
class RefusedCall:
    """A call that must not run. Send `message` to the model as its result."""

    name: str
    id: str | None
    call: int
    slot: int | None
    raw: str
    reason: Reason
    message: str
    problems: tuple["Problem", ...] = ()


@dataclass(frozen=True, slots=True)
class Assembly:
    """A whole stream. `tool_calls` holds only those that are safe to run."""

    text: str
    reasoning: str
    tool_calls: list[ToolCall]
    refused: list[RefusedCall]
    faults: tuple[Fault, ...]
    protocol: str | None
    id: str | None
    model: str | None
    finish_reason: str | None
    error: str | None
    usage: Mapping[str, int]
    provider_usage: Mapping[str, Any]
    provider_metadata: Mapping[str, Any]
    metadata: Metadata
    declined: str = ""  # The words with which the model refused to answer.
    other_calls: tuple[Mapping[str, Any], ...] = ()  # Not of functions, and so not judged.
    continuation: str | None = None  # The token with which an unfinished reply is resumed.

    @property
    def verdict(self) -> Verdict:
        return "refuse" if self.refused else "recoverable" if self.faults else "clean"

    @property
    def reason(self) -> Reason | Fault | None:
        """The first cause of a verdict other than `clean`."""
        return self.refused[0].reason if self.refused else next(iter(self.faults), None)
