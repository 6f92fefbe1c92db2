"""The integrity test: in 100,000 traces, no changed input and at most 0.001% with a lost id."""

import math
from dataclasses import asdict, dataclass
from typing import Any, Literal

from lextrace_collectors.store import EVERYTHING, Scope, Store

ENOUGH = 100_000
ONE_LOSS_IN = 100_000
CONFIDENCE = 0.95

Verdict = Literal["holds", "fails", "too few to say"]


@dataclass(frozen=True)
class Integrity:
    traces: int  # With an AI step.
    judged: int  # Of those, with messages or their digests, so that a change could show.
    mutated_inputs: int
    trace_ids_lost: int

    @property
    def verdict(self) -> Verdict:
        too_lossy = self.traces >= ENOUGH and self.trace_ids_lost * ONE_LOSS_IN > self.traces
        if self.mutated_inputs or too_lossy:
            return "fails"
        return "holds" if self.judged >= ENOUGH else "too few to say"

    @property
    def mutation_bounds(self) -> tuple[float, float]:
        return bounds(self.mutated_inputs, self.judged)

    @property
    def loss_bounds(self) -> tuple[float, float]:
        return bounds(self.trace_ids_lost, self.traces)

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {
            "mutation_rate": self.mutated_inputs / max(self.judged, 1),
            "mutation_rate_bounds": self.mutation_bounds,
            "trace_id_loss_rate": self.trace_ids_lost / max(self.traces, 1),
            "trace_id_loss_rate_bounds": self.loss_bounds,
            "confidence": CONFIDENCE,
            "verdict": self.verdict,
        }


def measure(store: Store, scope: Scope = EVERYTHING) -> Integrity:
    (sums,) = store.activity.within(scope).traces(sort="ai")
    judged = max(sums["has_content"], sums["mutated"])
    return Integrity(sums["traces"], judged, sums["mutated"], sums["trail_lost"])


def bounds(hits: int, trials: int) -> tuple[float, float]:
    """The exact two-sided interval of Clopper and Pearson."""
    return 1 - _upper(trials - hits, trials) if hits else 0.0, _upper(hits, trials)


def _upper(hits: int, trials: int) -> float:
    if hits >= trials:
        return 1.0
    low, high = hits / trials, 1.0
    while low < (rate := (low + high) / 2) < high and high - low > 1e-15:
        low, high = (
            (rate, high) if _at_most(hits, trials, rate) > (1 - CONFIDENCE) / 2 else (low, rate)
        )
    return high


def _at_most(hits: int, trials: int, rate: float) -> float:
    """The binomial tail. With `rate` above the observed one, its terms only shrink."""
    ways = math.lgamma(trials + 1) - math.lgamma(hits + 1) - math.lgamma(trials - hits + 1)
    total = term = math.exp(ways + hits * math.log(rate) + (trials - hits) * math.log1p(-rate))
    while hits and term > total * 1e-15:
        term *= hits / (trials - hits + 1) * (1 - rate) / rate
        total, hits = total + term, hits - 1
    return total
