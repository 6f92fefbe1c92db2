"""Recognises what a parsed JSON document holds, and reads it."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from lextrace_collectors.ingest.otlp.from_flat import from_flat, is_flat
from lextrace_collectors.ingest.otlp.from_jaeger import from_jaeger
from lextrace_collectors.ingest.otlp.from_json import from_json
from lextrace_collectors.ingest.otlp.from_langfuse import flat_spans, is_langfuse
from lextrace_collectors.ingest.otlp.protocol import Malformed, Rejections, Request

TRACE_KEYS = {"resourceSpans", "resource_spans", "batches"}
LOG_KEYS = {"resourceLogs", "resource_logs"}
METRIC_KEYS = {"resourceMetrics", "resource_metrics"}
# The replies of Jaeger's query API, its version 3, and Tempo's version 2.
WRAPPERS = ("data", "result", "trace")
FLAT_SPANS_IN_A_REQUEST = 200
FORMATS = "this JSON is not an OTLP, Jaeger, Tempo or Langfuse export, nor a list of spans"


def unwrap(document: Any) -> Iterator[Any]:
    """The exports in a document. Spans that stand alone come as lists of neighbours."""
    for flat, items in groupby(_items(document), is_flat):
        while flat and (spans := list(islice(items, FLAT_SPANS_IN_A_REQUEST))):
            yield spans
        yield from items


def _items(document: Any) -> Iterator[Any]:
    """A document may be a list of exports or spans, or an API's reply that holds them."""
    waiting = [document]
    while waiting:
        item = waiting.pop()
        if isinstance(item, list):
            waiting += reversed(item)
        elif not isinstance(item, dict) or is_flat(item) or is_langfuse(item) or _is_jaeger(item):
            yield item
        elif key := next(filter(item.__contains__, (*WRAPPERS, "spans")), None):
            waiting.append(item[key])
        else:
            yield item


def _is_jaeger(export: dict[str, Any]) -> bool:
    return "spans" in export and ("traceID" in export or "processes" in export)


def read_export(export: Any, rejections: Rejections) -> Iterator[Request]:
    """Metrics give nothing, since they are not kept."""
    if isinstance(export, list):
        export = from_flat(export, rejections)
    elif not isinstance(export, dict):
        raise Malformed(f"{FORMATS}: expected an object", "format")
    elif is_langfuse(export):
        export = from_flat(flat_spans(export), rejections)
    elif _is_jaeger(export):
        export = from_jaeger(export, rejections)
    if export and not export.keys() & (TRACE_KEYS | LOG_KEYS | METRIC_KEYS):
        raise Malformed(
            f"{FORMATS}: expected resourceSpans, resourceLogs, batches, data, observations or "
            f"a span id, found {list(export)[:5]!r:.120}",
            "format",
        )
    if export.keys() & TRACE_KEYS:
        yield from_json(export, "traces", rejections)
    if export.keys() & LOG_KEYS:
        yield from_json(export, "logs", rejections)
