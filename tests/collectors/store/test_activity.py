import pytest

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.store import FindingFilter, Scope
from lextrace_collectors.store.index.activity import latency_ms
from lextrace_collectors.store.index.derived import forget
from tests.support.otlp import START_NS, span, trace_id
from tests.support.turns import MINUTE, ingest, orphan, turn

HOUR = 60 * MINUTE
DAY = 24 * HOUR


def test_sums_count_a_trace_once_however_often_it_is_analysed(store):
    agent, call = turn(1)
    ingest(store, call)
    ingest(store, agent, *turn(2))
    list(Analyst(store).recheck(store.evidence.trace_ids()))
    [totals] = store.activity.traces(sort="ai")
    assert [totals[name] for name in ("traces", "spans", "input_tokens")] == [2, 4, 200]
    assert 1500 <= latency_ms(totals, 0.5) <= 2000
    [model] = store.activity.calls("name", kind="llm")
    assert (model["name"], model["calls"], model["priced"]) == ("gpt-4o", 2, 2)
    assert model["cost"] == pytest.approx(2 * store.traces.get(trace_id(1)).cost)


def test_days_begin_at_the_viewers_midnight(store):
    seoul = 9 * HOUR
    midnight = (START_NS // DAY + 2) * DAY - seoul
    ingest(store, *turn(1, at=midnight - START_NS - 1), *turn(2, at=midnight - START_NS))
    days = store.activity.traces("time_ns", step_ns=DAY, offset_ns=seoul)
    assert [(day["time_ns"], day["traces"]) for day in days] == [(midnight - DAY, 1), (midnight, 1)]
    assert store.activity.within(Scope(since_ns=midnight)).traces()[0]["traces"] == 1


def test_like_findings_are_one_group_until_they_are_withdrawn(store):
    ingest(store, *(step for n in (1, 2, 3) for step in (*turn(n), orphan(n))))
    [group] = store.findings.groups(FindingFilter(kind="metadata_loss"))
    assert (group.count, group.last_ns - group.first_ns) == (3, 2 * MINUTE)
    members = store.findings.find(FindingFilter(group_id=group.id))
    assert [finding.trace_id for finding in members] == [trace_id(n) for n in (3, 2, 1)]
    ingest(store, *(span(trace=n, id=8, parent=1) for n in (1, 2, 3)))
    assert store.findings.groups() == store.findings.find() == []


def test_a_forgotten_trace_leaves_no_label_behind(store):
    ingest(store, *turn(1), orphan(1))
    with store._db.write() as connection:
        forget(store._db, connection, [trace_id(1)])
    activity = store.activity
    sums = (activity.traces, activity.calls, activity.findings, activity.losses)
    assert [table("service") for table in sums] == [[], [], [], []]
