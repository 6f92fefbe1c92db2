"""Recognises what a parsed JSON document holds, and reads it."""

from collections.abc import Iterator
from typing import Any

from lextrace_collectors.ingest.otlp.from_jaeger import from_jaeger
from lextrace_collectors.ingest.otlp.from_json import from_json
from lextrace_collectors.ingest.otlp.protocol import Malformed, Rejections, Request

TRACE_KEYS = {"resourceSpans", "resource_spans", "batches"}
LOG_KEYS = {"resourceLogs", "resource_logs"}
METRIC_KEYS = {"resourceMetrics", "resource_metrics"}
# The replies of Jaeger's query API, its version 3, and Tempo's version 2.
WRAPPERS = ("data", "result", "trace")


def unwrap(document: Any) -> Iterator[Any]:
    """The exports in a document, which may be a list of them or an API's reply."""
    waiting = [document]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += reversed(item)
        elif isinstance(item, dict) and (key := next(filter(item.__contains__, WRAPPERS), None)):
            waiting.append(item[key])
        else:
            yield item


def read_export(export: Any, rejections: Rejections) -> Iterator[Request]:
    """Metrics give nothing, since they are not kept."""
    if not isinstance(export, dict):
        raise Malformed("this JSON is not an OTLP, Jaeger or Tempo export: expected an object")
    if "spans" in export and ("traceID" in export or "processes" in export):
        export = from_jaeger(export, rejections)
    if export and not export.keys() & (TRACE_KEYS | LOG_KEYS | METRIC_KEYS):
        raise Malformed(
            "this JSON is not an OTLP, Jaeger or Tempo export: expected resourceSpans, "
            f"resourceLogs, batches or data, found {list(export)[:5]!r:.120}"
        )
    if export.keys() & TRACE_KEYS:
        yield from_json(export, "traces", rejections)
    if export.keys() & LOG_KEYS:
        yield from_json(export, "logs", rejections)
