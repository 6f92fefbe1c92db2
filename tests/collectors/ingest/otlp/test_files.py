import gzip
import io
import json
import shutil
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp import compression, files
from lextrace_collectors.model.span import Event, Span
from tests.support.otlp import as_json, evidence_in, evidence_of, log, logs, span, traces

REQUESTS = [traces(span("민법", id=n, article=750)) for n in range(1, 8)]
LINES = [as_json(request) for request in REQUESTS]
DOCUMENTS = [json.loads(line) for line in LINES]
JSONL = b"\n".join(LINES) + b"\n"
PROTOBUF = [request.SerializeToString() for request in REQUESTS]
JAEGER = {
    "traceID": "abc",
    "processes": {"p1": {"serviceName": "agent", "tags": []}},
    "spans": [
        {
            "traceID": "abc",
            "spanID": "2",
            "operationName": "chat",
            "references": [
                {"refType": "FOLLOWS_FROM", "traceID": "def", "spanID": "9"},
                {"refType": "CHILD_OF", "traceID": "abc", "spanID": "1"},
            ],
            "startTime": 5,
            "duration": 2,
            "processID": "p1",
            "tags": [
                {"key": "tokens", "type": "int64", "value": 12},
                {"key": "temperature", "type": "float64", "value": 0.5},
                {"key": "span.kind", "type": "string", "value": "client"},
                {"key": "error", "type": "bool", "value": True},
                {"key": "otel.status_description", "type": "string", "value": "timeout"},
                {"key": "otel.scope.name", "type": "string", "value": "openai"},
            ],
            "logs": [{"timestamp": 6, "fields": [{"key": "event", "value": "exception"}]}],
        }
    ],
}


def read(content):
    if not isinstance(content, bytes):
        content = json.dumps(content).encode()
    problems = []
    evidence = evidence_in(otlp.read_file(io.BytesIO(content), problems.append))
    return evidence, list(map(str, problems))


def with_spans(*changes):
    usual = {"traceId": "01" * 16, "name": "step"}
    spans = [{**usual, "spanId": f"{n:016x}", **change} for n, change in enumerate(changes, 1)]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def nested(depth):
    value = {"stringValue": "bottom"}
    for _ in range(depth):
        value = {"kvlistValue": {"values": [{"key": "k", "value": value}]}}
    return {"events": [{"attributes": [{"key": "deep", "value": value}]}]}


FORMS = {
    "lines": JSONL,
    "windows": b"\xef\xbb\xbf\r\n" + b"\r\n\r\n".join(LINES),
    "powershell": JSONL.decode().encode("utf-16"),
    "no newlines": b"".join(LINES),
    "array": json.dumps(DOCUMENTS).encode(),
    "array, an item a line": b"[\n" + b",\n".join(LINES) + b"\n]",
    "indented": b"\n" + json.dumps(DOCUMENTS, indent=2).encode(),
    "jq": "\n".join(json.dumps(each, indent=2) for each in DOCUMENTS).encode(),
    "jaeger v3": json.dumps([{"result": each} for each in DOCUMENTS]).encode(),
    "tempo": JSONL.replace(b"resourceSpans", b"batches")
    .replace(b"scopeSpans", b"instrumentationLibrarySpans")
    .replace(b'"scope"', b'"instrumentationLibrary"'),
    "protobuf": b"".join(PROTOBUF),
    "framed protobuf": b"".join(len(body).to_bytes(4) + body for body in PROTOBUF),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_evidence(form, pack):
    assert read(pack(FORMS[form])) == (evidence_in(REQUESTS), [])


def test_protobuf_logs_are_told_from_traces():
    request = logs(log("질문", role="user"))
    assert read(request.SerializeToString()) == (evidence_in([request]), [])


def test_json_is_read_as_exporters_really_write_it():
    odd = {
        "traceId": "AQEBAQEBAQEBAQEBAQEBAQ==",
        "spanId": "00000000000000AB",
        "parent_span_id": "",
        "name": "cut \ud83d",
        "kind": "SPAN_KIND_CLIENT",
        "start_time_unix_nano": "5",
        "endTimeUnixNano": 1e3,
        "status": {"code": "STATUS_CODE_ERROR", "message": None},
        "attributes": [
            {"key": "n", "value": {"int_value": "-3"}},
            {"key": "text", "value": {"stringValue": "😀 \udc00"}},
            {"key": "empty"},
            {"key": "bytes", "value": {"bytesValue": "-_\n8"}},
        ],
        "addedInAFutureVersion": 1,
    }
    [evidence], problems = read(with_spans(odd))
    attributes = {"n": -3, "text": "😀 �", "empty": None, "bytes": "+/8="}
    expected = Span("00000000000000ab", None, "cut �", 5, 1000, attributes, kind=3, failed=True)
    assert (evidence.trace_id, evidence.spans, problems) == ("01" * 16, (expected,), [])


def test_jaeger_tags_become_the_fields_they_came_from():
    [evidence], problems = read({"data": [JAEGER]})
    assert (evidence.trace_id, problems) == ("abc".zfill(32), [])
    assert evidence.spans == (
        Span(
            id="0000000000000002",
            parent_id="0000000000000001",
            name="chat",
            start_ns=5000,
            end_ns=7000,
            attributes={"tokens": 12, "temperature": 0.5},
            events=(Event("exception", 6000, {}),),
            resource={"service.name": "agent"},
            scope="openai",
            kind=3,
            failed=True,
            status_message="timeout",
        ),
    )


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"spanId": "not an id"}, "spanId: 'not an id' is neither a hex nor a base64 id"),
        ({"startTimeUnixNano": "noon"}, "startTimeUnixNano: expected a whole number, found 'noon'"),
        ({"attributes": {"a": 1}}, "attributes: expected a list, found an object"),
        (
            {"attributes": [{"key": "k", "value": {"bytesValue": "$750"}}]},
            "attributes: value: bytesValue: expected base64, found '$750'",
        ),
        (
            {"attributes": [{"key": "k", "value": {"doubleValue": True}}]},
            "attributes: value: doubleValue: expected a number, found True",
        ),
        (nested(31), "a value is nested more than 30 levels deep"),
    ],
)
def test_a_bad_span_is_named_and_its_neighbours_kept(fault, cause):
    [evidence], problems = read(with_spans({}, fault, nested(30)))
    assert [each.id[-1] for each in evidence.spans] == ["1", "3"]
    assert problems == [f"line 1: 1 left out, the first being span 'step': {cause}"]


@pytest.mark.parametrize("position", [0, 1, 7])
@pytest.mark.parametrize(
    "line", [LINES[0][:90], b'{"resourceSpans": [', b"{", b"Exported:", b'{"a": "\xb9\xce"}', b"7"]
)
def test_a_bad_line_is_named_and_loses_nothing_else(line, position):
    evidence, [problem] = read(b"\n".join([*LINES[:position], line, *LINES[position:]]))
    assert evidence == evidence_in(REQUESTS)
    assert problem.startswith(f"line {position + 1}: ")


def test_a_line_past_the_limit_is_skipped(monkeypatch):
    monkeypatch.setattr(files, "MAX_DOCUMENT_BYTES", 1000)
    evidence, [problem] = read(as_json(traces(span(text="x" * 5000))) + b"\n" + JSONL)
    assert evidence == evidence_in(REQUESTS)
    assert problem.startswith("line 1: one document is larger than")


def test_a_gzip_file_cut_short_gives_what_it_holds():
    evidence, [problem] = read(gzip.compress(JSONL)[:-4])
    assert evidence == evidence_in(REQUESTS)
    assert "cut short" in problem


def test_a_zstd_file_cut_in_a_later_frame_gives_the_earlier_ones():
    evidence, [problem] = read(b"".join(zstandard.compress(x + b"\n") for x in LINES)[:-1])
    assert evidence == evidence_in(REQUESTS[:-1])
    assert "cut short" in problem


def test_a_zstd_body_is_read_across_frames_and_refused_if_the_last_is_cut():
    body = b"".join(map(zstandard.compress, PROTOBUF))
    assert compression.decompress(body, "zstd") == b"".join(PROTOBUF)
    with pytest.raises(otlp.Malformed, match="ends early"):
        compression.decompress(body[:-1], "zstd")


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_of_trace_files_is_named_as_one(tmp_path, kind):
    (tmp_path / "traces").mkdir()
    (tmp_path / "traces/spans.jsonl").write_bytes(JSONL)
    archive = Path(shutil.make_archive(tmp_path / "archive", kind, tmp_path / "traces"))
    evidence, [problem] = read(archive.read_bytes())
    assert (evidence, problem.partition(";")[0]) == ([], "this is a ZIP or tar archive")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"name,start\nchat,5\n", "not valid JSON"),
        (b'\n{\n\n  "resourceSpans": [\n  oops\n', "line 5, column 3"),
        (b'{"name": "package"}', "not an OTLP, Jaeger, Tempo or Langfuse export"),
        (b"[" * 100_000, "nested"),
        (LINES[0].decode().encode("cp949"), "not UTF-8"),
        (PROTOBUF[0][:-9], "not valid OTLP protobuf"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_raises_its_cause(content, cause):
    with pytest.raises(otlp.Malformed, match=cause):
        list(otlp.read_file(io.BytesIO(content)))


@given(st.data(), st.sampled_from([JAEGER, DOCUMENTS[0]]))
def test_no_value_in_any_place_loses_the_next_line(data, sound):
    document = holder = json.loads(json.dumps(sound))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else [0]))
        if not (
            isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5))
        ):
            break
        holder = holder[key]
    holder[key] = data.draw(st.sampled_from([-1, 1e400, 2**70, "\ud800", [[]], {"a": 1}, True]))
    evidence, _ = read(json.dumps(document).encode() + b"\n" + as_json(traces(span(trace=9))))
    assert evidence[-1:] == evidence_in([traces(span(trace=9))])


@pytest.mark.parametrize(("source", "folder"), [("data", "recorded"), ("outside", "public")])
def test_every_file_gives_its_expected_counts(request, source, folder):
    root = request.getfixturevalue(source) / "traces" / folder
    for name, expected in json.loads((root / "expected.json").read_bytes()).items():
        counts = [len(each.spans) for each in evidence_of(root / name) if each.spans]
        assert (sum(counts), len(counts)) == (expected["span_count"], expected["trace_count"]), name


def test_recorded_protobuf_and_json_agree(data):
    recordings = sorted((data / "traces" / "recorded").glob("*.pb"))
    assert recordings
    for path in recordings:
        assert evidence_of(path) == evidence_of(path.with_suffix(".json"))


def test_a_bad_jaeger_span_is_named_and_its_neighbour_kept():
    [sound] = JAEGER["spans"]
    evidence, problems = read({**JAEGER, "spans": [{**sound, "startTime": "N/A"}, sound]})
    assert evidence == read(JAEGER)[0]
    assert "startTime is 'N/A', not a number of microseconds" in problems[0]
