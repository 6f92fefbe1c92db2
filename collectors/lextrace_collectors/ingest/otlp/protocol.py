"""What every reader of OTLP shares: the request types, the limits and the ways to fail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from lextrace_collectors.errors import UserError
from lextrace_collectors.model.span import Segment, Signal

Request = ExportTraceServiceRequest | ExportLogsServiceRequest

REQUEST_TYPES: dict[Signal, type[Request]] = {
    "traces": ExportTraceServiceRequest,
    "logs": ExportLogsServiceRequest,
}

MIB = 1024 * 1024
MAX_REQUEST_BYTES = 64 * MIB
MAX_DOCUMENT_BYTES = 256 * MIB
# Protobuf reads 100 nested messages. Seven lead to a value, and each map inside it takes three.
MAX_VALUE_DEPTH = 30


# What is wrong with a file, in the terms of someone who did not write the exporter.
Defect = Literal[
    "empty", "archive", "cut", "encoding", "not_json", "format", "invalid", "left_out", "too_large"
]


class Malformed(UserError):
    """The bytes are not what they claim to be, and sending them again will not help."""

    def __init__(self, message: str, defect: Defect = "invalid") -> None:
        super().__init__(message)
        self.defect = defect

    def at(self, place: str) -> "Malformed":
        return Malformed(f"{place}{self}", self.defect)


class TooLarge(Malformed):
    """The input is past a stated limit of size."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "too_large")


Report = Callable[[Malformed], None]


@dataclass
class Rejections:
    """The spans or log records left out of a request, and why the first one was."""

    count: int = 0
    reason: str = ""

    def add(self, reason: str, count: int = 1) -> None:
        self.count += count
        self.reason = self.reason or reason


def request_of(segment: Segment) -> Request:
    return REQUEST_TYPES[segment.signal].FromString(segment.body)


def signal_of(request: Request) -> Signal:
    return "traces" if isinstance(request, ExportTraceServiceRequest) else "logs"


def resources_of(request: Request) -> Any:
    """Traces and logs nest alike under other names: resources, then scopes, then records."""
    if isinstance(request, ExportTraceServiceRequest):
        return request.resource_spans
    return request.resource_logs


def scopes_of(resource: Any) -> Any:
    return resource.scope_spans if hasattr(resource, "scope_spans") else resource.scope_logs


def records_of(scope: Any) -> Any:
    return scope.spans if hasattr(scope, "spans") else scope.log_records


def all_records(request: Request) -> Iterator[Any]:
    for resource in resources_of(request):
        for scope in scopes_of(resource):
            yield from records_of(scope)
