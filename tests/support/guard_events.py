"""What the guards report on the current span."""

from contextlib import contextmanager

from opentelemetry.sdk.trace import TracerProvider


@contextmanager
def guard_events():
    """A list that, after the block, holds each guard event's details."""
    events = []
    with TracerProvider().get_tracer("tests").start_as_current_span("guarded") as span:
        yield events
    for event in span.events:
        events.append({k.removeprefix("lextrace.guard."): v for k, v in event.attributes.items()})
