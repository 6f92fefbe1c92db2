"""What the recorder needs to know of a provider's API."""

import re
from collections.abc import Callable, Iterator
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
    path: re.Pattern[str]
    history: str  # The request's keys.
    instructions: str
    carried: Callable[[Json], Carried]  # What one event holds of each field in `CARRIED`.
    reasons: Callable[[Json], Any]  # Whether an event holds the model's thinking.
    as_events: Callable[[Json], Iterator[Json]]  # A whole reply, as if it had been streamed.


def first(event: Json, key: str) -> Json:
    return (event.get(key) or [{}])[0] or {}
