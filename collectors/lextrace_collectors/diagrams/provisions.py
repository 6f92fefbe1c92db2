"""The provisions and cases that a tool or a search was asked for, as lines for its box."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from lextrace.legal import Supply
from lextrace_collectors.model.trace import Step

MOST_READ = 30
LONGEST_READ = 20_000


class Lookup(NamedTuple):
    arguments: str
    result: str = ""


def lookups(step: Step) -> list[Lookup]:
    if step.documents:  # A search's query is a question, and its documents say what it found.
        return [Lookup("", document) for document in step.documents]
    return [Lookup(step.input_text or "", step.output_text or "")]


def provisions(made: Iterable[Lookup]) -> tuple[list[str], bool]:
    """Their labels, each once, and whether there were more look-ups than were read."""
    remaining: Iterator[Lookup] = iter(dict.fromkeys(made))
    labels = [
        citation.label
        for arguments, result in islice(remaining, MOST_READ)
        for citation in Supply(result[:LONGEST_READ], arguments[:LONGEST_READ]).looked_up
    ]
    return list(dict.fromkeys(labels)), next(remaining, None) is not None
