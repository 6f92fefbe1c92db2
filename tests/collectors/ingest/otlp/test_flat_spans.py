"""Console dumps, flat lists of spans and Langfuse's downloads."""

import io
import json

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.ingest.importing import import_file
from lextrace_collectors.store import Store

START_NS = 1_788_000_000 * 10**9


@pytest.fixture
def read(tmp_path):
    def run(content):
        text = content if isinstance(content, str) else json.dumps(content)
        with Store(str(tmp_path / "store.db")) as store:
            imported = import_file(store, io.BytesIO(text.encode()))
            return [load_trace(store, key) for key in imported.trace_ids], imported.problems

    return run


def test_a_console_dump_is_read_around_what_the_program_printed(read):
    provider, out = TracerProvider(), io.StringIO()
    provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(out=out)))
    tracer = provider.get_tracer("app")
    with tracer.start_as_current_span("consult") as root:
        for _ in range(3):
            print("답변을 기다립니다", file=out)
            with pytest.raises(OSError), tracer.start_as_current_span("chat") as call:
                call.set_attribute("gen_ai.operation.name", "chat")
                raise OSError("refused")
    [trace], problems = read(out.getvalue())
    assert trace.id == f"{root.context.trace_id:032x}"
    assert [(step.kind, step.outcome) for step in trace.children[trace.root.id]] == [
        ("llm", "failed")
    ] * 3
    assert problems == ["not valid JSON: Expecting value (column 1) (and 2 more like it)"]


@pytest.mark.parametrize(
    "start",
    [
        START_NS,
        str(START_NS),
        START_NS // 10**6,
        1_788_000_000.0,
        "1788000000.0",
        "2026-08-29 19:40:00+09:00",
    ],
)
@pytest.mark.parametrize("wrap", [lambda spans: spans, lambda spans: {"count": 2, "spans": spans}])
def test_a_flat_list_is_read_with_any_ids_and_unit_of_time(read, start, wrap):
    common = {"trace_id": "run-1", "start_time": start}
    call = {"span_kind": "LLM", "attributes": {"llm.token_count.prompt": 9}, "parent_id": "top"}
    [trace], problems = read(
        wrap([{**common, "span_id": "top", "name": "ask"}, {**common, **call, "span_id": "call"}])
    )
    assert (trace.root.name, trace.start_ns, trace.input_tokens) == ("ask", START_NS, 9)
    assert problems == []


SPAN = {"trace_id": "t", "span_id": "s", "start_time": START_NS}
DOTTED = {
    "openinference.span.kind": "LLM",
    "llm.token_count.prompt": 9,
    "llm.input_messages": [{"message.role": "user", "message.content": "질문"}],
    "metadata": {"user_id": "kim"},
}
NESTED = {
    "openinference": {"span": {"kind": "LLM"}},
    "llm": {
        "token_count": {"prompt": 9},
        "input_messages": [{"message": {"role": "user", "content": "질문"}}],
    },
    "metadata": {"user_id": "kim"},
}


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({f"attributes.{key}": value for key, value in DOTTED.items()}, id="columns"),
        pytest.param({"attributes": NESTED}, id="nested"),
        pytest.param({"attributes": json.dumps(DOTTED)}, id="text"),
        pytest.param({"span_attributes": DOTTED}, id="another name"),
        pytest.param(DOTTED, id="beside the ids"),
    ],
)
def test_attributes_are_read_however_an_export_lays_them_out(read, fields):
    [trace], problems = read([SPAN | fields])
    assert (trace.input_tokens, trace.question, trace.user, problems) == (9, "질문", "kim", [])


def test_a_field_that_means_nothing_to_lextrace_is_kept(read):
    [trace], _ = read([SPAN | {"reviewed_by": "lee"}])
    assert trace.root.span.attributes == {"reviewed_by": "lee"}


@pytest.mark.parametrize(
    "status", [{"statusCode": "ERROR"}, {"status": "failed"}, {"status": {"code": 2}}]
)
def test_a_failure_is_read_in_any_spelling(read, status):
    [trace], _ = read([SPAN | status])
    assert trace.root.outcome == "failed"


def test_javascripts_spans_keep_their_parent_and_length(read):
    top = {"traceId": "t", "spanId": "top", "startTime": [1_788_000_000, 0], "duration": [2, 0]}
    [trace], _ = read([top, top | {"spanId": "call", "parentSpanContext": {"spanId": "top"}}])
    assert [step.duration_ms for step in trace.children[trace.root.id]] == [2000]


def test_a_cause_is_said_once(read):
    lines = [json.dumps({"trace_id": "t", "span_id": f"s{n}"}) for n in range(300)]
    assert read("\n".join(lines)) == (
        [],
        ["line 1: 1 left out, the first being a span has no start time (and 299 more like it)"],
    )


def generation(number, **more):
    return {
        "id": f"0d8f5427-c91a-44c8-86c5-e12d806edd5{number}",
        "traceId": "b3b7b128-5664-4f42-9fab-31999da9e2f1",
        "type": "GENERATION",
        "startTime": f"2026-08-29T10:40:0{number}.000Z",
        "input": json.dumps([{"role": "user", "content": "질문"}]),
        "usageDetails": {"input": 10, "input_cache_read": 90, "output": 5, "total": 105},
        **more,
    }


def test_a_langfuse_trace_is_the_root_of_observations_that_stand_side_by_side(read):
    own = {"id": generation(1)["traceId"], "name": "consult", "userId": "kim"}
    own["output"] = json.dumps(json.dumps("답변"))
    [trace], problems = read({**own, "observations": [generation(1), generation(2)]})
    assert (trace.id, problems) == ("b3b7b12856644f429fab31999da9e2f1", [])
    assert (trace.root.name, trace.user, trace.answer) == ("consult", "kim", "답변")
    assert (trace.llm_calls, trace.input_tokens) == (2, 200)


def test_a_langfuse_download_may_hold_observations_alone(read):
    failed = generation(1, userId="kim", level="ERROR", statusMessage="429")
    [trace], _ = read({"observations": [failed], "scores": []})
    assert (trace.user, trace.question, trace.root.error) == ("kim", "질문", "429")


WRITTEN = {"input_cache_creation": 90, "input_ephemeral_1h_input_tokens": 90}


@pytest.mark.parametrize(
    ("fields", "tokens"),
    [
        ({"usageDetails": {"input": 10, "output": 5, "total": 105, **WRITTEN}}, 100),
        ({"promptTokens": 100, "completionTokens": 5}, 100),
        ({"usage": {"input": 0, "output": 0, "total": 0, "unit": "TOKENS"}}, None),
        ({"usage": {"input": 100, "output": 5, "unit": "CHARACTERS"}}, None),
    ],
)
def test_langfuses_usage_counts_only_tokens_and_each_once(read, fields, tokens):
    [trace], _ = read({"observations": [generation(1, usageDetails={}) | fields]})
    assert trace.input_tokens == tokens
