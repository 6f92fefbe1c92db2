"""How long agent traces took: percentiles for a whole scope, and for each bar of a chart."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from lextrace_collectors.store import PERIOD_NS, Scope, Store
from lextrace_collectors.store.index.activity import latency_ms

MOST_EXACT = 10_000

Bar = TypeVar("Bar", bound=Hashable)


class Latencies:
    """Exact for up to MOST_EXACT traces. For more, estimated from the histogram in the sums."""

    def __init__(self, store: Store, scope: Scope, sums: Mapping[str, Any]) -> None:
        """`sums` are those of the scope's agent traces."""
        self.is_exact: bool = sums["traces"] <= MOST_EXACT
        self._sums = sums
        self._durations = store.traces.durations(scope) if self.is_exact else []

    def overall(self, quantile: float) -> float | None:
        if self.is_exact:
            return _nearest_rank([ms for _, ms in self._durations], quantile)
        return latency_ms(self._sums, quantile)

    def by_bar(
        self, quantile: float, sums: Mapping[Bar, Mapping[str, Any]], bar_of: Callable[[int], Bar]
    ) -> dict[Bar, float | None]:
        if not self.is_exact:
            return {bar: latency_ms(row, quantile) for bar, row in sums.items()}
        parts, bar_at = defaultdict(list), cache(bar_of)
        for start_ns, ms in self._durations:
            parts[bar_at(start_ns // PERIOD_NS * PERIOD_NS)].append(ms)
        return {bar: _nearest_rank(parts[bar], quantile) for bar in sums}


def _nearest_rank(durations: Sequence[float], quantile: float) -> float | None:
    """The shortest duration within which that share of the traces ended."""
    return sorted(durations)[math.ceil(quantile * len(durations)) - 1] if durations else None
