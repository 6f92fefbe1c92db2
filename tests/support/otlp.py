"""Build OTLP requests by hand, and read files into evidence."""

from collections import defaultdict

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp.protocol import signal_of
from lextrace_collectors.ingest.otlp.to_json import to_json
from lextrace_collectors.model.span import Segment

START_NS = 1_780_000_000_000_000_000
SCALARS = {str: "string", bool: "bool", int: "int", float: "double", bytes: "bytes"}


def any_value(value):
    if isinstance(value, dict):
        return AnyValue(kvlist_value={"values": key_values(value)})
    if isinstance(value, list):
        return AnyValue(array_value={"values": map(any_value, value)})
    return AnyValue() if value is None else AnyValue(**{f"{SCALARS[type(value)]}_value": value})


def key_values(attributes):
    return [KeyValue(key=key, value=any_value(value)) for key, value in attributes.items()]


def trace_id(number):
    return f"{number:032x}"


def span(name="step", trace=1, id=1, parent=None, start=0, end=1_000_000, **attributes):
    return Span(
        trace_id=trace.to_bytes(16),
        span_id=id.to_bytes(8),
        parent_span_id=b"" if parent is None else parent.to_bytes(8),
        name=name,
        start_time_unix_nano=START_NS + start,
        end_time_unix_nano=START_NS + end,
        attributes=key_values(attributes),
    )


def log(body, trace=1, span=1, time=0, **attributes):
    return LogRecord(
        trace_id=trace.to_bytes(16),
        span_id=span.to_bytes(8),
        time_unix_nano=START_NS + time,
        body=any_value(body),
        attributes=key_values(attributes),
    )


def traces(*spans, service="agent"):
    resource = {"attributes": key_values({"service.name": service})}
    scope = {"scope": {"name": "tests", "version": "1"}, "spans": spans}
    return ExportTraceServiceRequest(
        resource_spans=[{"resource": resource, "scope_spans": [scope]}]
    )


def logs(*records):
    return ExportLogsServiceRequest(resource_logs=[{"scope_logs": [{"log_records": records}]}])


def as_json(request):
    return to_json(Segment("", signal_of(request), request.SerializeToString(), 0))


def evidence_in(requests):
    segments = defaultdict(list)
    for request in requests:
        for segment in otlp.split(request).segments:
            segments[segment.trace_id].append(segment)
    return [otlp.read_evidence(*trace) for trace in segments.items()]


def evidence_of(*paths):
    requests = []
    for path in paths:
        with path.open("rb") as stream:
            requests += otlp.read_file(stream)
    return evidence_in(requests)
