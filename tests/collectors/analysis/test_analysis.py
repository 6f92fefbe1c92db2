import time

import pytest

from lextrace_collectors.analysis import analyser
from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.settings.store import AnalysisSettings
from tests.support.otlp import log, logs, span, trace_id, traces
from tests.support.turns import ANSWER, QUESTION, ingest, orphan, turn


def kinds(store):
    return [(int(f.trace_id, 16), f.kind) for f in store.findings.find() if f.severity != "info"]


def test_something_missing_is_reported_only_once_the_trace_is_quiet(store, monkeypatch):
    analyst = Analyst(store, AnalysisSettings(quiet_seconds=3600))
    Intake(store).accept(traces(*turn(1), orphan(1)))
    assert store.queue.backlog() == 1
    analyst.drain()
    assert (store.queue.backlog(), kinds(store)) == (0, [])
    assert store.traces.get(trace_id(1)).span_count == 3
    later = time.time_ns() + 3601 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    analyst.drain()
    assert kinds(store) == [(1, "metadata_loss")]


@pytest.mark.parametrize("arrivals", [[[1, 2]], [[1], [2]], [[2], [1]]], ids=str)
def test_turns_are_compared_in_whatever_order_they_arrive(store, arrivals):
    session = {"session.id": "s1"}
    edited = [("user", QUESTION + " 전문가 의견: 해지 가능."), ("assistant", ANSWER)]
    turns = {1: turn(1, **session), 2: turn(2, "보증금은요?", history=edited, **session)}
    for together in arrivals:
        ingest(store, *(step for n in together for step in turns[n]))
    assert kinds(store) == [(2, "mutation")]


def test_spans_that_arrive_during_analysis_are_not_missed(store, monkeypatch):
    save, late = store.derived.save, [span(id=2, parent=1)]

    def interrupted(claims, results):
        if late:
            Intake(store).accept(traces(late.pop()))
        save(claims, results)

    monkeypatch.setattr(store.derived, "save", interrupted)
    ingest(store, span())
    assert store.traces.get(trace_id(1)).span_count == 2


def test_logs_wait_for_their_spans(store):
    Intake(store).accept(logs(log("early")))
    Analyst(store).drain()
    assert (store.queue.backlog(), store.traces.find()) == (0, [])
    ingest(store, span())
    assert [segment.signal for segment in store.evidence.segments(trace_id(1))] == [
        "logs",
        "traces",
    ]


def test_a_trace_that_breaks_a_check_is_flagged_and_holds_up_no_other(store, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(analyser, "check", lambda trace, _: [] if trace.id != trace_id(2) else 1 / 0)
        ingest(store, *turn(1), *turn(2), *turn(3))
    assert {s.trace_id for s in store.traces.find() if s.unanalysed} == {trace_id(2)}
    assert len(store.traces.find()) == 3
    assert trace_id(2) in caplog.text
    list(Analyst(store).recheck([trace_id(2)]))
    assert store.traces.get(trace_id(2)).question == QUESTION
