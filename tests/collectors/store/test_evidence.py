from concurrent.futures import ThreadPoolExecutor

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.store import Record
from tests.support.otlp import span, trace_id, traces
from tests.support.turns import ingest, turn


def test_a_segment_comes_back_byte_for_byte(store):
    batch = Intake(store).accept(traces(*turn(1), *turn(2)))
    assert [store.evidence.segments(trace_id(n)) for n in (1, 2)] == [[s] for s in batch.segments]
    assert list(store.evidence.trace_ids()) == [trace_id(1), trace_id(2)]


def test_a_resent_batch_changes_nothing(store):
    ingest(store, *turn(1))
    before = store.evidence.segments(trace_id(1)), store.reception.arrivals()
    Intake(store).accept(traces(*turn(1)))
    assert (store.evidence.segments(trace_id(1)), store.reception.arrivals()) == before
    assert store.queue.backlog() == 0
    assert [period.spans for period in store.reception.arrivals()] == [2]
    assert store.reception.last_ns() == before[1][0].last_ns


def test_writers_and_workers_side_by_side_lose_and_double_nothing(store):
    def send(sender):
        for part in range(5):
            own = sender * 5 + part + 1
            Intake(store).accept(traces(*(span(trace=n, id=own) for n in range(1, 21))))
            Analyst(store).drain()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, range(3)))
    Analyst(store).drain()
    assert [summary.span_count for summary in store.traces.find()] == [15] * 20
    [totals] = store.activity.traces()
    assert (totals["traces"], totals["spans"], store.queue.backlog()) == (20, 300, 0)


def test_records_are_read_newest_first_and_a_repeat_is_dropped(store):
    first = Record(trace_id(1), "review", {"note": "확인\0함"}, "reviewer", created_ns=1)
    second = Record(trace_id(1), "review", {}, created_ns=2)
    store.records.add(
        first, second, Record(trace_id(2), "review", {}), Record(trace_id(1), "x", {})
    )
    store.records.add(first)
    assert store.records.find("review", trace_id(1)) == [second, first]
