"""What the recorder needs to know of a provider's API."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from lextrace._providers.parts import Json

Carried = tuple[Any, Any, Any, Any]
CARRIED = ("response_id", "model", "usage", "finish_reason")


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str  # As the assembler knows it.
    provider: str
    distribution: str
    path: re.Pattern[str]  # Its group `model`, if any, names the model.
    is_request: Callable[[Json], Any]  # Other services use the same paths.
    messages: Callable[[Json], list[Json]]  # A request's messages, in the provider's own form.
    instructions: tuple[str, ...]  # The request's keys for the system prompt.
    tools: Callable[[Json], Iterable[Any]]  # Every tool that a request offers.
    carried: Callable[[Json], Carried]  # What one event holds of each field in `CARRIED`.
    reasons: Callable[[Json], Any]  # Whether an event holds the model's thinking.
    as_events: Callable[[Any], Iterator[Json]]  # A whole reply, as if it had been streamed.
    stream_in_path: bool = False  # The body does not say whether the reply is streamed.
    stored: tuple[str, ...] = ()  # The request's keys that refer to what the provider keeps.
    continuation: str = ""  # The request's key for the token of an unfinished reply.
    polled_at: re.Pattern[str] | None = None  # Where a background reply is fetched, by `id`.
    cursor: str = ""  # The parameter with which such a fetch resumes a stream.


def first(event: Json, key: str) -> Json:
    return (event.get(key) or [{}])[0] or {}


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else []


def messages_under(key: str) -> Callable[[Json], list[Json]]:
    """A history may be a list of messages, one message or bare text."""

    def messages(body: Json) -> list[Json]:
        history = body.get(key) or []
        items = history if isinstance(history, list | tuple) else [history]
        return [item if isinstance(item, dict) else {"content": item} for item in items]

    return messages
