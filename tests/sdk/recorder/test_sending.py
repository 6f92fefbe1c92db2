"""Spans go out as the standard exporter settings say, and none is lost without a word."""

import gzip
import json
import ssl
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc as grpc_service
from opentelemetry.sdk.trace import TracerProvider

from lextrace.recorder import _gaps
from lextrace.recorder._export import batching, otlp_json, otlp_protobuf, targets
from lextrace.recorder._export.batching import SpanQueue
from lextrace.recorder._privacy import Privacy
from lextrace.recorder._settings import Settings
from lextrace_collectors.ingest import otlp
from tests.support.server import PATIENCE

TRACER = TracerProvider(shutdown_on_exit=False).get_tracer("app", "1.0")
OWN_KEY = f"Bearer lxt_{'0' * 8}_{'0' * 64}"


def span(name="step", **options):
    made = TRACER.start_span(name, **options)
    made.end()
    return made


@pytest.fixture
def queue(monkeypatch):
    monkeypatch.setattr(_gaps, "_said", set())
    monkeypatch.setattr(_gaps, "_until", {})
    for module in targets._APPS_EXPORTERS:
        monkeypatch.delitem(sys.modules, module, raising=False)
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    def make(endpoint=None, out=None, spool=None, **standard):
        for name, value in standard.items():
            monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{name.upper()}", str(value))
        settings = Settings.resolve(endpoint, out, spool=spool)
        return SpanQueue(settings, Privacy(settings))

    return make


def sent(queue, *spans):
    for each in spans or [span()]:
        queue.add(each)
    return queue.flush(PATIENCE)


@contextmanager
def collector(*replies, tls=None):
    """Answers with each (status, headers, body) in turn, and then with 200."""
    got, waiting = [], list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            at = time.monotonic()
            got.append(SimpleNamespace(path=self.path, headers=self.headers, body=body, at=at))
            status, headers, reply = waiting.pop(0) if waiting else (200, {}, b"{}")
            self.send_response_only(status)
            for name, value in {**headers, "content-length": len(reply)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"127.0.0.1:{server.server_port}"
        yield SimpleNamespace(address=address, url=f"http://{address}", got=got)
        server.shutdown()


def test_the_binary_form_is_what_opentelemetrys_own_encoder_writes():
    attributes = {"t": "민법", "n": -3, "f": 0.5, "b": False, "l": ["a", "b"], "zero": 0}
    link = trace.Link(span().get_span_context(), {"why": "earlier"})
    made = TRACER.start_span(
        "step", trace.set_span_in_context(span()), attributes=attributes, links=[link]
    )
    made.add_event("event", {"n": 1})
    made.set_status(trace.StatusCode.ERROR, "failed")
    made.end()
    batch = otlp_json.encode([made], Privacy(Settings()))
    ours = service.ExportTraceServiceRequest.FromString(otlp_protobuf.from_json(batch))
    theirs = encode_spans([made])
    theirs.resource_spans[0].scope_spans[0].spans[0].links[0].flags = 0
    assert ours == theirs


def test_protocol_compression_headers_and_an_address_with_no_scheme_are_followed(queue):
    with collector() as server:
        options = {"protocol": "http/protobuf", "compression": "gzip", "headers": "x-key=a%20b"}
        assert sent(queue(**options, traces_endpoint=f"{server.address}/in?project=1"))
    [request] = server.got
    assert (request.path, request.headers["x-key"]) == ("/in?project=1", "a b")
    assert service.ExportTraceServiceRequest.FromString(
        gzip.decompress(request.body)
    ).resource_spans


def test_a_collector_that_takes_no_json_gets_protobuf(queue):
    with collector((415, {}, b"")) as server:
        assert sent(queue(server.address))
    assert server.got[1].headers["content-type"] == "application/x-protobuf"


def test_grpc_is_spoken_and_its_rejections_count(queue, monkeypatch):
    got = []

    class Service(grpc_service.TraceServiceServicer):
        def Export(self, request, call):
            got.append((request, dict(call.invocation_metadata())["x-key"]))
            return service.ExportTraceServiceResponse(
                partial_success={"rejected_spans": len(got) - 1}
            )

    server = grpc.server(ThreadPoolExecutor(1))
    grpc_service.add_TraceServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"127.0.0.1:{port}")
    sending = queue(protocol="grpc", headers="X-Key=k", compression="gzip")
    assert (sent(sending, span("하나")), sent(sending)) == (True, False)
    server.stop(None)
    assert (got[0][0].resource_spans[0].scope_spans[0].spans[0].name, got[0][1]) == ("하나", "k")


def test_a_private_certificate_is_trusted_only_when_it_is_named(queue, tmp_path, caplog):
    key, name = (
        ec.generate_private_key(ec.SECP256R1()),
        x509.Name.from_rfc4514_string("CN=localhost"),
    )
    now, day = datetime.now(UTC), timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    both = tmp_path / "both.pem"
    both.write_bytes(
        certificate.public_bytes(pem) + key.private_bytes(pem, form, serialization.NoEncryption())
    )
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=both)
    tls.load_cert_chain(both)
    tls.verify_mode = ssl.CERT_REQUIRED
    with collector(tls=tls) as server:
        url = server.url.replace("http://127.0.0.1", "https://localhost")
        assert not sent(queue(url))
        assert "OTEL_EXPORTER_OTLP_CERTIFICATE" in caplog.text
        assert sent(queue(url, certificate=both, client_certificate=both))


def test_a_proxy_is_used_but_never_for_this_machine(queue, monkeypatch):
    with collector() as proxy, collector() as local:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:pw@{proxy.address}")
        assert sent(queue("http://collector.invalid:4318")) and sent(queue(local.url))
    [request] = proxy.got
    assert request.path == "http://collector.invalid:4318/v1/traces"
    assert (request.headers["proxy-authorization"], len(local.got)) == ("Basic bWU6cHc=", 1)


def test_a_flush_waits_as_long_as_retry_after_asks(queue):
    with collector((429, {"retry-after": "1"}, b"")) as server:
        assert sent(queue(server.url))
    first, second = server.got
    assert second.at - first.at >= 1


@pytest.mark.parametrize("wrong", [{"traces_endpoint": "ftp://x"}, {"protocol": "smoke"}])
def test_a_wrong_standard_setting_is_reported_and_not_raised(queue, wrong, caplog):
    assert not sent(queue(**wrong))
    assert repr(*wrong.values()) in caplog.text


@pytest.mark.parametrize("vendor", ["in a variable", "in the app's code", None])
def test_another_vendors_key_never_goes_to_the_lextrace_endpoint(queue, monkeypatch, vendor):
    if vendor == "in a variable":
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "https://vendor.invalid")
    elif vendor:
        monkeypatch.setitem(sys.modules, targets._APPS_EXPORTERS[0], sys)
    monkeypatch.setenv("LEXTRACE_HEADERS", "x-gateway=g")
    with collector() as server:
        assert sent(queue(server.url, headers=f"x-vendor=v,authorization={OWN_KEY}"))
    headers = server.got[0].headers
    assert (headers["authorization"], headers["x-gateway"]) == (OWN_KEY, "g")
    assert headers["x-vendor"] == (None if vendor else "v")


@pytest.mark.parametrize("status", [301, 400, 401, 403, 404, 500])
def test_a_refusal_never_empties_the_spool(queue, tmp_path, status):
    with collector((503, {"retry-after": "300"}, b"")) as busy:
        assert sent(queue(busy.url, spool=tmp_path), span("kept"))
    with collector(*[(status, {}, b"")] * 99) as refusing:
        queue(refusing.url, spool=tmp_path).flush(PATIENCE)
    assert refusing.got and len(list(tmp_path.iterdir())) == 1


def test_with_a_wrong_key_new_spans_are_spooled_too(queue, tmp_path, caplog):
    with collector(*[(401, {}, b"")] * 99) as server:
        assert sent(queue(server.url, spool=tmp_path))
    assert len(list(tmp_path.iterdir())) == 1
    assert caplog.text.count("HTTP 401") == 1


def test_rejected_spans_fail_that_flush_and_are_counted_in_the_next_batch(queue, caplog):
    partly = {"partialSuccess": {"rejectedSpans": "1", "errorMessage": "too old"}}
    with collector((200, {}, json.dumps(partly).encode())) as server:
        sending = queue(server.url)
        assert (sent(sending), sent(sending)) == (False, True)
    assert "rejected 1 spans: too old" in caplog.text
    assert b'"lextrace.dropped_spans","value":{"intValue":"1"}' in server.got[1].body


@pytest.mark.parametrize("healthy_lines", [0, 1])
def test_a_batch_after_a_cut_write_still_imports(queue, tmp_path, healthy_lines):
    out, line = tmp_path / "out.jsonl", otlp_json.encode([span()], Privacy(Settings()))
    out.write_bytes(line * healthy_lines + line[:90])
    assert sent(queue(out=out))
    problems = []
    with out.open("rb") as file:
        assert len(list(otlp.read_file(file, problems.append))) == healthy_lines + 1
    assert len(problems) == 1


def test_events_count_against_the_memory_budget(queue, monkeypatch):
    monkeypatch.setattr(batching, "MEMORY_BUDGET", 100_000)
    monkeypatch.setattr(SpanQueue, "_start", lambda _: None)
    waiting = queue()
    for _ in range(10):
        made = TRACER.start_span("step")
        made.add_event("prompt", {"text": "가" * 20_000})
        made.end()
        waiting.add(made)
    assert waiting.dropped == 8


def test_without_opentelemetrys_private_key_it_says_so_once_and_goes_on(
    queue, monkeypatch, tmp_path, caplog
):
    monkeypatch.delattr(context, "_SUPPRESS_INSTRUMENTATION_KEY")
    assert sent(queue(out=tmp_path / "one")) and sent(queue(out=tmp_path / "two"))
    assert caplog.text.count("pip install") == 1
    assert _gaps.gaps_since(time.time_ns()) == ["own_requests"]
