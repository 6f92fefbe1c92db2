import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp.protocol import MIB, REQUEST_TYPES
from lextrace_collectors.ingest.otlp.to_json import to_json
from lextrace_collectors.model.span import Event, Evidence, Log, Span
from tests.support.otlp import START_NS, evidence_in, key_values, log, logs, span, trace_id, traces

VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


def parsed(segment):
    return REQUEST_TYPES[segment.signal].FromString(segment.body)


def test_each_trace_gets_a_request_of_its_own_with_its_resources():
    one, two, three = span(trace=1), span(trace=2), span(trace=1, id=2)
    request, first = traces(one, two), traces(one)
    for both in (request, first):
        both.resource_spans[0].schema_url = "https://example.com/resource"
        both.resource_spans[0].scope_spans[0].schema_url = "https://example.com/scope"
        both.MergeFrom(traces(three, service="tools"))

    batch = otlp.split(request)

    assert [(s.trace_id, s.count) for s in batch.segments] == [(trace_id(1), 2), (trace_id(2), 1)]
    assert parsed(batch.segments[0]) == first


@pytest.mark.parametrize("size", [*range(60, 130, 3), *range(16_310, 16_390, 3), 3 * MIB])
def test_a_segment_has_the_bytes_that_protobuf_would_write(size):
    request = traces(span(text="x" * size))
    assert otlp.split(request).segments[0].body == request.SerializeToString()


def test_a_trace_has_the_same_bytes_whatever_travels_with_it():
    alone = otlp.split(traces(span())).segments[0]
    assert otlp.split(traces(span(trace=2), span())).segments[1] == alone


def test_spans_with_invalid_ids_are_rejected_and_the_rest_kept():
    short = span(id=3)
    short.trace_id = b"short"
    batch = otlp.split(traces(span("zero", id=0), span(trace=0), short, span()))
    assert (batch.accepted, batch.rejected) == (1, 3)
    assert batch.reason == "span 'zero' has no valid span id (8 bytes, not all zero)"


def test_a_large_resource_is_not_multiplied_without_limit():
    request = traces(*(span(trace=n) for n in range(1, 1000)), service="x" * MIB)
    with pytest.raises(otlp.TooLarge, match="resource"):
        otlp.split(request)


def test_evidence_holds_plain_values():
    sent = span(
        "조회", id=2, parent=1, n=0, yes=False, text="", raw=b"\xff", deep={"a": [1.5, None]}
    )
    sent.MergeFrom(type(sent)(kind=3, flags=0x300, status={"code": 2, "message": "timeout"}))
    sent.events.add(name="chunk", time_unix_nano=7, attributes=key_values({"index": 1}))
    sent.dropped_attributes_count, sent.dropped_events_count = 4, 5
    expected = Span(
        id="0000000000000002",
        parent_id="0000000000000001",
        name="조회",
        start_ns=START_NS,
        end_ns=START_NS + 1_000_000,
        attributes={"n": 0, "yes": False, "text": "", "raw": "/w==", "deep": {"a": [1.5, None]}},
        events=(Event("chunk", 7, {"index": 1}),),
        resource={"service.name": "agent"},
        scope="tests",
        scope_version="1",
        kind=3,
        failed=True,
        status_message="timeout",
        remote_parent=True,
        dropped_attributes=4,
        dropped_events=5,
    )
    said = Log("0000000000000002", START_NS, body={"content": "불법"})

    found = evidence_in([logs(log({"content": "불법"}, span=2)), traces(sent)])

    assert found == [Evidence(trace_id(1), (expected,), (said,))]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_versions_of_a_span_the_one_that_ended_last_is_read(order):
    [evidence] = evidence_in([traces(span("begun", end=0)), traces(span("done"))][::order])
    assert [each.name for each in evidence.spans] == ["done"]


def test_a_log_resent_in_another_batch_counts_once():
    [evidence] = evidence_in([logs(log("a")), logs(log("a"), log("b"), log("b"))])
    assert [each.body for each in evidence.logs] == ["a", "b", "b"]


def test_a_zero_parent_is_none_and_an_impossible_time_is_left_out():
    odd = span(parent=0)
    odd.end_time_unix_nano = 2**64 - 1
    [read] = evidence_in([traces(odd)])[0].spans
    assert (read.parent_id, read.start_ns, read.end_ns) == (None, START_NS, START_NS)


@given(VALUES)
def test_a_segment_written_as_json_is_read_back_byte_for_byte(value):
    for request in (traces(span(value=value)), logs(log(value))):
        [segment] = otlp.split(request).segments
        [again] = otlp.read_file(io.BytesIO(to_json(segment)))
        assert otlp.split(again).segments == (segment,)
