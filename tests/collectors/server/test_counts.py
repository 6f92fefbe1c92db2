import gzip
import io
import json

import pytest
from google.rpc.status_pb2 import Status

from lextrace_collectors.ingest.otlp import counts, read_file
from lextrace_collectors.ingest.otlp.protocol import TooLarge
from lextrace_collectors.ingest.otlp.wire import FIRST, SECOND, field
from tests.support.otlp import span, traces
from tests.support.server import Server


def request(members):
    return field(FIRST, field(SECOND, members))


def test_millions_of_empty_spans_are_refused_and_the_next_request_is_kept(tmp_path):
    bodies = {
        "application/x-protobuf": request(b"\x12\x00" * 4_000_000),
        "application/json": b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b{}]}]}]}'
        % (b"{}," * 300_000),
    }
    with Server(tmp_path / "store.db", grpc=False) as server:
        for media_type, body in bodies.items():
            headers = {"content-type": media_type, "content-encoding": "gzip"}
            reply = server.http.post("/v1/traces", content=gzip.compress(body), headers=headers)
            said = reply.text if "json" in media_type else Status.FromString(reply.content).message
            assert reply.status_code == 413 and "200,000 spans" in said
        assert server.post(traces(span())).status_code == 200


LOW = counts.SENT._replace(values=1000, json_values=1000)


@pytest.mark.parametrize(
    "members",
    [
        field(SECOND, b"\x5a\x00" * 2000),
        field(SECOND, b"\xff\xff") + field(SECOND, b"\x4a\x00" * 2000),
        field(SECOND, span(vector=[None] * 2000).SerializeToString()),
    ],
    ids=["events", "attributes after a broken span", "list items"],
)
def test_what_is_inside_spans_counts_too(members):
    with pytest.raises(TooLarge, match="1,000 attributes"):
        counts.check_protobuf(request(members), "traces", LOW)


def test_text_that_looks_like_structure_does_not_count():
    text = '\n\x12"Z{[,\\' * 2000
    counts.check_protobuf(traces(span(text=text)).SerializeToString(), "traces", LOW)
    counts.check_json(json.dumps({"text": text}).encode(), LOW)
    with pytest.raises(TooLarge, match="JSON values"):
        counts.check_json(json.dumps({"text": text, "spans": [{}] * 600}).encode(), LOW)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (request(b"\x12\x00" * 2000), "100 spans"),
        (b'{"resourceSpans":[{"scopeSpans":[{"spans":[%b{}]}]}]}' % (b"{}," * 200), "100 spans"),
        (b"[%b{}]" % (b"{}," * 2000), "1,000 JSON values"),
    ],
    ids=["protobuf", "JSON", "a list"],
)
def test_an_imported_file_has_limits_too(monkeypatch, body, cause):
    monkeypatch.setattr(counts, "IMPORTED", LOW._replace(records=100))
    problems = []
    assert list(read_file(io.BytesIO(gzip.compress(body)), problems.append)) == []
    assert len(problems) == 1 and cause in str(problems[0])
