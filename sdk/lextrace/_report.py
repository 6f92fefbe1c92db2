"""How every guard tells the current OpenTelemetry span what it did."""

from opentelemetry import trace

GUARD_EVENT = "lextrace.guard"


def report(guard: str, action: str, **details: str | int | float | bool | None) -> None:
    """Add a `lextrace.guard` event; each detail becomes `lextrace.guard.<name>`."""
    span = trace.get_current_span()
    if span.is_recording():
        fields = {"name": guard, "action": action, **details}
        attributes = {f"{GUARD_EVENT}.{k}": v for k, v in fields.items() if v is not None}
        span.add_event(GUARD_EVENT, attributes)
