"""What a check may know beyond its own trace."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from lextrace.legal import LawNames, Verdict
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace


@dataclass(frozen=True, slots=True)
class Context:
    # The conversation's earlier turns, latest first. Each is loaded on demand: stop early.
    earlier: Callable[[], Iterable[Trace]] = tuple
    # Each citation of the answer, with the statute text that it was compared against.
    verdicts: Sequence[Verdict] = ()
    names: LawNames | None = None
    # The traces whose replies this one replays, latest first, for a trace with no conversation
    # id. A reply does not prove that they are the same client's, so they are never quoted.
    continued: Callable[[], Iterable[Trace]] = tuple


Check = Callable[[Trace, Context], Iterable[Finding]]
