"""How every guard tells the current OpenTelemetry span what it did."""

from collections.abc import Callable, Mapping

from opentelemetry import trace

GUARD_EVENT = "lextrace.guard"

Details = Mapping[str, str | int | float | bool]

# The recorder's steps are never the current span, so it is offered each event first.
listeners: list[Callable[[Details], bool | None]] = []


def report(guard: str, action: str, **details: str | int | float | bool | None) -> None:
    """Add a `lextrace.guard` event; each detail becomes `lextrace.guard.<name>`."""
    fields = {"name": guard, "action": action, **details}
    attributes = {f"{GUARD_EVENT}.{k}": v for k, v in fields.items() if v is not None}
    if not any(take(attributes) for take in listeners):
        trace.get_current_span().add_event(GUARD_EVENT, attributes)
