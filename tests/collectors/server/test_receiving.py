import gzip
import itertools
import socket
import zlib
from contextlib import ExitStack

import grpc
import pytest
import zstandard
from google.rpc.error_details_pb2 import BadRequest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc import log_exporter as grpc_logs
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_traces
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import log_exporter as http_logs
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_traces
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from prometheus_client.parser import text_string_to_metric_families

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp.protocol import MAX_REQUEST_BYTES, MIB
from lextrace_collectors.store import Store
from tests.support.otlp import as_json, log, logs, span, trace_id, traces
from tests.support.server import Server, wait_until

JSON = {"content-type": "application/json; charset=utf-8"}
PROTOBUF = {"content-type": "application/x-protobuf"}
NUMBERS = itertools.count(1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    db = tmp_path_factory.mktemp("server") / "store.db"
    with Server(db, "--allowed-hosts", "traces.example") as running:
        yield running
        assert "Traceback" not in running.output


@pytest.fixture
def trace():
    return next(NUMBERS)


def stored(server, trace):
    with Store(str(server.db)) as store:
        return otlp.read_evidence(trace_id(trace), store.evidence.segments(trace_id(trace)))


def figure(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def raw_deflate(body):
    return zlib.compress(body, wbits=-15)


@pytest.mark.parametrize("how", ["http", "http gzip", "http deflate", "grpc", "grpc gzip"])
def test_stock_exporters_deliver_a_five_megabyte_span_and_its_log(server, how):
    transport, _, packing = how.partition(" ")
    if transport == "http":
        packed = Compression(packing or "none")
        spans = http_traces.OTLPSpanExporter(
            f"{server.url}/v1/traces", compression=packed, timeout=60
        )
        records = http_logs.OTLPLogExporter(f"{server.url}/v1/logs", compression=packed, timeout=60)
    else:
        options = {"compression": grpc.Compression.Gzip if packing else None, "timeout": 60}
        spans = grpc_traces.OTLPSpanExporter(f"http://{server.grpc}", **options)
        records = grpc_logs.OTLPLogExporter(f"http://{server.grpc}", **options)
    tracers, loggers = TracerProvider(), LoggerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(spans))
    loggers.add_log_record_processor(SimpleLogRecordProcessor(records))
    statement = "불법행위 " * 400_000

    with tracers.get_tracer("agent").start_as_current_span("상담") as sent:
        sent.set_attribute("statement", statement)
        loggers.get_logger("agent").emit(body="질문")
    tracers.shutdown()
    loggers.shutdown()

    evidence = stored(server, sent.get_span_context().trace_id)
    assert [each.attributes == {"statement": statement} for each in evidence.spans] == [True]
    assert [(each.span_id, each.body) for each in evidence.logs] == [(evidence.spans[0].id, "질문")]


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("identity", bytes),
        ("GZIP", gzip.compress),
        ("deflate", raw_deflate),
        ("zstd", zstandard.compress),
    ],
)
def test_chunked_json_is_answered_in_json(server, trace, encoding, pack):
    body = pack(as_json(traces(span("상담", trace))))
    headers = {**JSON, "content-encoding": encoding}
    reply = server.http.post("/v1/traces", content=iter([body[:9], body[9:]]), headers=headers)
    assert (reply.status_code, reply.headers["content-type"]) == (200, "application/json")
    assert reply.json() == {}
    assert [each.name for each in stored(server, trace).spans] == ["상담"]


@pytest.mark.parametrize("signal", ["traces", "logs", "metrics"])
def test_an_empty_request_succeeds(server, signal):
    assert server.http.post(f"/v1/{signal}", headers=PROTOBUF).status_code == 200
    assert server.http.post(f"/v1/{signal}", json={}).json() == {}


def test_a_resent_batch_changes_nothing(server, trace):
    request = traces(span(trace=trace))
    server.post(request)
    server.post(request)
    server.http.post("/v1/traces", content=as_json(request), headers=JSON)
    with Store(str(server.db)) as store:
        assert len(store.evidence.segments(trace_id(trace))) == 1


def test_bad_spans_are_counted_in_a_partial_success(server, trace):
    request = traces(span("????", trace, id=2), span("zero", trace, id=0), span("sound", trace))
    body = request.SerializeToString().replace(b"????", "민법".encode()[:4])
    before = figure(server, "lextrace_rejected_records_total", signal="traces")

    reply = server.http.post("/v1/traces", content=body, headers=PROTOBUF)

    partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, partial.rejected_spans) == (200, 2)
    assert "UTF-8" in partial.error_message
    assert [each.name for each in stored(server, trace).spans] == ["sound"]
    assert figure(server, "lextrace_rejected_records_total", signal="traces") == before + 2


def test_the_sender_hears_of_what_is_not_kept(server):
    body = as_json(logs(log("starting up", trace=0)))
    assert server.http.post("/v1/logs", content=body, headers=JSON).json() == {
        "partialSuccess": {
            "rejectedLogRecords": "1",
            "errorMessage": "log records that belong to no trace are not kept",
        }
    }
    assert "no OTLP traces" in server.http.post("/v1/traces", content=body, headers=JSON).text


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b'{"resourceSpans": [', {}, 400, "not valid JSON"),
        (b'{"resourceSpans": 5}', {}, 400, "resourceSpans: expected a list"),
        (b"[]", {}, 400, "expected an object"),
        (b'{"\xff": 1}', {}, 400, "not UTF-8"),
        (b"[" * 100_000, {}, 400, "nested more than 30"),
        (b"{}", {"content-encoding": "gzip"}, 400, "not valid gzip"),
        (zlib.compress(b"{}")[:-2], {"content-encoding": "deflate"}, 400, "ends early"),
        (zstandard.compress(b"{}")[:-2], {"content-encoding": "zstd"}, 400, "ends early"),
        (b"{}", {"content-encoding": "br"}, 415, "Content-Encoding is 'br'"),
        (b"{}", {"content-type": "text/plain"}, 415, "Content-Type is 'text/plain'"),
    ],
    ids=range(10),
)
def test_a_bad_body_is_refused_with_its_cause(server, body, headers, status, cause):
    reply = server.http.post("/v1/traces", content=body, headers={**JSON, **headers})
    assert reply.status_code == status
    assert cause in reply.json()["message"]


def test_protobuf_is_refused_in_protobuf(server):
    deep = traces(span(deep=None))
    value = deep.resource_spans[0].scope_spans[0].spans[0].attributes[0].value
    for _ in range(60):
        value = value.array_value.values.add()
    for body, cause in ((b"\x0a\xff", "not valid OTLP"), (deep.SerializeToString(), "nested")):
        reply = server.http.post("/v1/traces", content=body, headers=PROTOBUF)
        assert reply.status_code == 400
        status, details = Status.FromString(reply.content), BadRequest()
        assert cause in status.message
        assert status.details[0].Unpack(details)
        assert [each.description for each in details.field_violations] == [status.message]


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("zstd", zstandard.compress),
    ],
)
def test_the_size_limit_applies_after_decompression(server, encoding, pack):
    headers = {**JSON, "content-encoding": encoding}
    reply = server.http.post(
        "/v1/traces", content=pack(bytes(MAX_REQUEST_BYTES + 1)), headers=headers
    )
    assert reply.status_code == 413
    assert "64 MiB" in reply.json()["message"]


def test_grpc_refuses_what_is_corrupt_or_too_large(server):
    with grpc.insecure_channel(server.grpc, compression=grpc.Compression.Gzip) as channel:
        export = channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")
        assert export.future(b"\x0a\xff").code() == grpc.StatusCode.INVALID_ARGUMENT
        too_large = export.future(bytes(MAX_REQUEST_BYTES + 1))
        assert too_large.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        drop = channel.unary_unary(
            "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export"
        )
        assert drop(b"") == b""


def test_bytes_in_flight_are_bounded_and_freed_when_senders_hang_up(server, trace):
    request = traces(span(trace=trace, text="x" * 3 * MIB))
    head = (
        "POST /v1/traces HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        f"Content-Length: {MAX_REQUEST_BYTES}\r\n\r\n"
    )
    with ExitStack() as stalled:
        for _ in range(2):
            sender = stalled.enter_context(
                socket.create_connection(("127.0.0.1", server.otlp_port))
            )
            sender.sendall(head.encode() + bytes(63 * MIB))
        wait_until(lambda: figure(server, "lextrace_in_flight_bytes") == 126 * MIB, "the uploads")
        reply = server.post(request)
        assert (reply.status_code, reply.headers["retry-after"]) == (429, "2")
    wait_until(lambda: figure(server, "lextrace_in_flight_bytes") == 0, "the hang-ups")
    assert server.post(request).status_code == 200
    assert figure(server, "lextrace_requests_total", transport="http", outcome="overloaded") == 1


def test_a_wrong_address_gets_directions(server):
    for reply, status in ((server.http.post("/"), 404), (server.http.get("/v1/traces"), 405)):
        assert reply.status_code == status
        assert "POST OTLP to /v1/traces" in reply.json()["message"]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.rebound.example:4318"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
    ],
)
def test_another_origin_can_neither_write_nor_read(server, trace, headers):
    assert server.post(traces(span(trace=trace)), **headers).status_code == 403
    assert server.http.get("/metrics", headers=headers).status_code == 403
    assert stored(server, trace).spans == ()


def test_an_export_stopped_at_the_gate_is_counted_and_logged(server, trace):
    labels = {"transport": "http", "signal": "traces", "outcome": "forbidden"}
    before = figure(server, "lextrace_requests_total", **labels)
    assert server.post(traces(span(trace=trace)), host="unknown.example").status_code == 403
    assert figure(server, "lextrace_requests_total", **labels) == before + 1
    assert "Refused traces: " in server.output


@pytest.mark.parametrize(
    "host", ["localhost:4318", "[::1]:4318", "host.docker.internal:4318", "Traces.example"]
)
def test_the_collector_answers_to_its_own_names(server, host):
    assert server.http.get("/healthz", headers={"host": host}).status_code == 200


def test_cycles_and_deep_chains_are_analysed(server):
    cycle, chain = next(NUMBERS), next(NUMBERS)
    server.post(traces(span(trace=cycle, id=1, parent=2), span(trace=cycle, id=2, parent=1)))
    server.post(traces(*(span(trace=chain, id=n + 1, parent=n) for n in range(5000))))
    server.settle()
    with Store(str(server.db)) as store:
        assert [store.traces.get(trace_id(n)).span_count for n in (cycle, chain)] == [2, 5000]
