from math import comb

import pytest

from lextrace_collectors.reports.integrity import Integrity, bounds
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import span
from tests.support.samples import load, sample
from tests.support.turns import ingest


@pytest.mark.parametrize(
    ("traces", "judged", "mutated", "lost", "verdict"),
    [
        (100_000, 100_000, 0, 1, "holds"),
        (100_000, 100_000, 0, 2, "fails"),
        (200_000, 200_000, 0, 2, "holds"),
        (99_999, 99_999, 0, 50, "too few to say"),
        (100_000, 99_999, 0, 0, "too few to say"),
        (1, 1, 1, 0, "fails"),
        (0, 0, 0, 0, "too few to say"),
    ],
)
def test_the_verdict_goes_by_the_measured_figures(traces, judged, mutated, lost, verdict):
    assert Integrity(traces, judged, mutated, lost).verdict == verdict


@pytest.mark.parametrize(("hits", "trials"), [(1, 10), (7, 40), (39, 40), (100, 300)])
def test_each_bound_leaves_two_and_a_half_percent_in_its_tail(hits, trials):
    def chance(counts, rate):
        return sum(comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in counts)

    low, high = bounds(hits, trials)
    assert chance(range(hits, trials + 1), low) == pytest.approx(0.025)
    assert chance(range(hits + 1), high) == pytest.approx(0.025)


def test_bounds_at_the_ends():
    assert bounds(0, 100_000) == (0, pytest.approx(1 - 0.025 ** (1 / 100_000)))
    assert bounds(5, 5) == (pytest.approx(0.025 ** (1 / 5)), 1)
    assert bounds(0, 0) == (0, 1)


def test_the_command_counts_agent_traces_only(store, location):
    for name in (
        "crossing-in-place-merge",
        "dismissal-lost-span-stock",
        "deposit-healthy",
        "leak-healthy",
    ):
        load(store, sample(name))
    ingest(store, span("GET /health"))
    figures = lextrace_json("integrity", "--db", location)
    assert [figures[key] for key in ("traces", "mutated_inputs", "trace_id_loss_rate")] == [
        4,
        1,
        0.25,
    ]
    assert (
        "too few to say" in lextrace("integrity", "--db", location, "--until", "2020-01-01").stdout
    )
