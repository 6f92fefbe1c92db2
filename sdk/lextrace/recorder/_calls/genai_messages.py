"""Watched messages as JSON, in the form of OpenTelemetry's GenAI convention."""

from collections.abc import Iterable

from lextrace._providers.messages import read_message
from lextrace.recorder._mutations.messages import Seen
from lextrace.recorder._privacy import to_json


def rendered(messages: Iterable[Seen]) -> str | None:
    """Each message is rendered once, however many calls send it."""
    pieces = []
    for seen in messages:
        if seen.rendered is None:
            seen.rendered = to_json(read_message(seen.copy))
        pieces.append(seen.rendered)
    return f"[{','.join(pieces)}]" if pieces else None
