"""What a check may know beyond its own trace."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from lextrace_collectors.findings import Finding
from lextrace_collectors.model import Trace


@dataclass(frozen=True, slots=True)
class Context:
    # The conversation's earlier turns, latest first. Each is loaded on demand: stop early.
    earlier: Callable[[], Iterable[Trace]] = tuple


Check = Callable[[Trace, Context], Iterable[Finding]]
