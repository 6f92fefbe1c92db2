"""The one way into the store for spans and logs, whether sent or imported."""

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from lextrace_collectors.otlp import Batch, split
from lextrace_collectors.store import Store


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store

    def accept(
        self, request: ExportTraceServiceRequest | ExportLogsServiceRequest, complete: bool = False
    ) -> Batch:
        """Return once the request is committed. `complete` says that no more spans will follow."""
        batch = split(request)
        self._store.evidence.append(batch.segments, complete=complete)
        return batch
