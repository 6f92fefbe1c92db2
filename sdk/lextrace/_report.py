"""How every guard tells the current OpenTelemetry span what it did."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from opentelemetry import trace

GUARD_EVENT = "lextrace.guard"

Details = Mapping[str, str | int | float | bool]

# The recorder's steps are never the current span, so it is offered each event first.
listeners: list[Callable[[Details], bool | None]] = []

# The property names of tools' schemas. They are the developer's words, never a client's.
declared_names: set[str] = set()


@lru_cache(maxsize=256)
def declare_names(schema: str) -> None:
    """Let the recorder keep a schema's property names where it withholds the keys of dicts."""

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(node.get("properties"), dict):
            declared_names.update(node["properties"])
        return node

    json.loads(schema, object_hook=note)


def report(guard: str, action: str, **details: str | int | float | bool | None) -> None:
    """Add a `lextrace.guard` event; each detail becomes `lextrace.guard.<name>`."""
    fields = {"name": guard, "action": action, **details}
    attributes = {f"{GUARD_EVENT}.{k}": v for k, v in fields.items() if v is not None}
    if not any(take(attributes) for take in listeners):
        trace.get_current_span().add_event(GUARD_EVENT, attributes)
