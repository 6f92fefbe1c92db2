"""What ties a call to an earlier one: a tool's result, a continuation or a background reply."""

from collections.abc import Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import takewhile

from lextrace._providers.messages import read_message
from lextrace._providers.parts import Json


@dataclass(slots=True)
class Turn:
    """Outside any run, a call and those that carry it on are still one trace."""

    trace_id: int
    asked: set[Hashable] = field(default_factory=set)  # The ids of the reply's tool calls.
    continuation: str | None = None  # The token with which an unfinished reply is resumed.
    unfinished: Sequence[Json] = ()  # The parts of that reply so far.

    def is_answered_by(self, sent: Sequence[Json]) -> bool:
        """A note to the model or a new tool may follow the results."""
        if not self.asked:
            return False
        newest_first = map(read_message, reversed(sent))
        return any(
            part["type"] == "tool_call_response"
            and isinstance(part["id"], Hashable)
            and part["id"] in self.asked
            for message in takewhile(lambda each: each["role"] != "assistant", newest_first)
            for part in message["parts"]
        )

    def is_resumed_by(self, token: object) -> bool:
        return bool(token and self.continuation) and _token(token) == _token(self.continuation)


def _token(token: object) -> str:
    """google-genai decodes a token from base64, and sends it back in the URL-safe alphabet."""
    return str(token).replace("+", "-").replace("/", "_").rstrip("=")


last_turn: ContextVar[Turn | None] = ContextVar("lextrace.turn", default=None)
