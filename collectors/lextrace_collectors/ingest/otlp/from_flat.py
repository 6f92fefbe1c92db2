"""Turns spans that stand alone, each one JSON object, into OTLP/JSON.

The Python SDK's console exporter prints them so, and many tools export a flat list of them.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any

from lextrace_collectors.ingest.otlp.from_json import TOO_DEEP, WRONG_VALUE
from lextrace_collectors.ingest.otlp.protocol import Rejections

Json = dict[str, Any]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPAN_ID = ("span_id", "spanId", "spanID", "context.span_id")
_TRACE_ID = ("trace_id", "traceId", "traceID", "context.trace_id")
_PARENT_ID = (
    *("parent_id", "parent_span_id", "parentSpanId", "parentSpanID", "parentId"),
    *("parent", "parentSpanContext"),
)
_START = ("start_time", "startTime", "start_time_unix_nano", "startTimeUnixNano", "start_timestamp")
_END = ("end_time", "endTime", "end_time_unix_nano", "endTimeUnixNano", "end_timestamp")
_NAME = ("name", "span_name", "spanName", "operationName")
_KIND = ("kind", "span_kind")
_ATTRIBUTES = ("attributes", "span_attributes", "spanAttributes")
_DROPPED = ("dropped_attributes_count", "droppedAttributesCount")
_STATUS = ("status", "status_code", "statusCode", "otel_status_code")
_STATUS_MESSAGE = ("status_message", "statusMessage", "otel_status_message")
_EVENTS = ("events", "span_events")
_SCOPE = ("scope", "instrumentation_scope", "instrumentationScope", "instrumentationLibrary")
_READ = {
    *(*_SPAN_ID, *_TRACE_ID, *_PARENT_ID, *_START, *_END, *_NAME, *_KIND, *_ATTRIBUTES, *_DROPPED),
    *(*_STATUS, *_STATUS_MESSAGE, *_EVENTS, *_SCOPE, "context", "links", "resource"),
}
_TIME = ("timestamp", "time", "timeUnixNano", "time_unix_nano", "observed_timestamp")
_OTLP_KINDS = {"INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"}
_ITEM_NAMES = [["message"], ["message_content"], ["tool"], ["tool_call"], ["document"]]
# An object under such a name is one value, where any other holds further attributes.
_PAYLOAD = re.compile(r"(metadata|parameters|arguments|result|schema|value)$")


def is_flat(item: object) -> bool:
    """Whether this is one span or log record, outside any export request."""
    if not isinstance(item, dict):
        return False
    ids = item["context"] if isinstance(item.get("context"), dict) else item
    return not ids.keys().isdisjoint(_SPAN_ID)


def from_flat(records: Iterable[Any], rejections: Rejections) -> Json:
    read: list[tuple[tuple[bool, Json, Json], Json]] = []
    for source in records:
        try:
            is_log = "body" in source and source.keys().isdisjoint(_START)
            record = _log(source) if is_log else _span(source)
            read.append(((is_log, _resource(source), _scope(source)), record))
        except RecursionError:
            rejections.add(TOO_DEEP)
        except WRONG_VALUE as error:
            rejections.add(
                str(error) if type(error) is ValueError else "a field has the wrong type"
            )
    export: Json = {}
    for (is_log, resource, scope), group in groupby(read, key=lambda pair: pair[0]):
        signal, key = ("Logs", "logRecords") if is_log else ("Spans", "spans")
        scoped = {"scope": scope, key: [record for _, record in group]}
        export.setdefault(f"resource{signal}", []).append(
            {"resource": resource, f"scope{signal}": [scoped]}
        )
    return export


def _span(source: Json) -> Json:
    start = _nanoseconds(_first(source, _START, required="start time"))
    end = _first(source, _END)
    lasted = source.get("duration")  # Only JavaScript's pair says what its unit is.
    lasted = _nanoseconds(lasted) if isinstance(lasted, list) else 0
    # A table has a column for each attribute. No other field is dropped either.
    others = {
        key.removeprefix("attributes."): value for key, value in source.items() if key not in _READ
    }
    attributes = _attributes(others) + _attributes(_first(source, _ATTRIBUTES))
    kind = _first(source, _KIND)
    if isinstance(kind, str):
        kind = kind.upper().removeprefix("SPANKIND.").removeprefix("SPAN_KIND_")
        # Phoenix's exports lift OpenInference's kind out of the attributes.
        if kind not in _OTLP_KINDS and "span_kind" in source:
            attributes = [*_attributes({"openinference.span.kind": kind}), *attributes]
    parent = _first(source, _PARENT_ID)
    parent = _first(parent, _SPAN_ID) if isinstance(parent, dict) else parent
    return {
        **_ids(source),
        "parentSpanId": parent and _id(parent, 16),
        "name": _first(source, _NAME),
        "kind": kind,
        "startTimeUnixNano": start,
        "endTimeUnixNano": _nanoseconds(end) if end else start + lasted,
        "status": _status(source),
        "attributes": attributes,
        "droppedAttributesCount": _first(source, _DROPPED),
        "events": [_event(event) for event in _first(source, _EVENTS) or ()],
        "links": [_ids(link) for link in source.get("links") or ()],
    }


def _status(source: Json) -> Json:
    code, message = _first(source, _STATUS), _first(source, _STATUS_MESSAGE)
    if isinstance(code, dict):
        message = _first(code, ("description", "message")) or message
        code = _first(code, (*_STATUS, "code"))
    if isinstance(code, str):
        code = "ERROR" if re.search("error|fail", code, re.I) else code.rpartition(".")[2]
    return {"code": code, "message": message}


def _log(source: Json) -> Json:
    event = _event(source)
    return {**_ids(source), **event, "eventName": event["name"], "body": _value(source["body"])}


def _event(source: Json) -> Json:
    return {
        "name": _first(source, ("name", "event_name")),
        "timeUnixNano": _nanoseconds(_first(source, _TIME) or 0),
        "attributes": _attributes(source.get("attributes")),
    }


def _ids(source: Json) -> Json:
    ids = source["context"] if isinstance(source.get("context"), dict) else source
    return {
        "traceId": _id(_first(ids, _TRACE_ID, required="trace id"), 32),
        "spanId": _id(_first(ids, _SPAN_ID, required="span id"), 16),
    }


def _id(value: Any, digits: int) -> str:
    """An id that is not OpenTelemetry's, such as a UUID or a name, always gives the same one."""
    if type(value) is int:
        return f"{value:0{digits}x}"
    bare = value.removeprefix("0x").replace("-", "")
    if re.fullmatch(f"[0-9a-fA-F]{{{digits}}}", bare):
        return str(bare)
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:digits]


def _resource(source: Json) -> Json:
    resource = source.get("resource") or {}
    return {"attributes": _attributes(resource.get("attributes", resource))}


def _scope(source: Json) -> Json:
    scope = _first(source, _SCOPE) or {}
    return {"name": scope.get("name"), "version": scope.get("version")}


def _first(source: Json, keys: Iterable[str], required: str = "") -> Any:
    value = next((source[key] for key in keys if source.get(key) not in (None, "")), None)
    if value is None and required:
        raise ValueError(f"a span has no {required}")
    return value


def _nanoseconds(value: Any) -> int:
    """From ISO 8601, taken as UTC where it names no zone, or from a number since 1970."""
    if isinstance(value, list):  # JavaScript's pair of seconds and nanoseconds.
        return int(value[0]) * 10**9 + int(value[1])
    if isinstance(value, str) and not re.fullmatch(r"\d+(\.\d+)?", value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"the time {value!r:.40} is not in ISO 8601") from None
        since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
        return since // timedelta(microseconds=1) * 1000
    number = Decimal(value) if isinstance(value, str) else value
    # Between the years 1973 and 5000, a number's size shows its unit.
    return int(number * next((n for n in (10**9, 10**6, 10**3) if number * n < 10**20), 1))


def _attributes(attributes: Any) -> list[Json]:
    if isinstance(attributes, list):  # Already OTLP's pairs.
        return attributes
    if isinstance(attributes, str):  # A database's JSON column.
        try:
            attributes = json.loads(attributes)
        except ValueError:
            raise ValueError("a span's attributes are text that is not JSON") from None
    return [
        {"key": key, "value": _value(value)}
        for key, value in _dotted(attributes or {})
        if value is not None
    ]


def _dotted(attributes: Json, above: str = "") -> Iterator[tuple[str, Any]]:
    """Undo an export's nesting: `{"llm": {"model_name": …}}` was sent as `llm.model_name`."""
    for key, value in attributes.items():
        if isinstance(value, dict) and "." not in key and not _PAYLOAD.search(key):
            yield from _dotted(value, f"{above}{key}.")
        elif isinstance(value, list) and value and all(map(_is_numbered_item, value)):
            for number, item in enumerate(value):
                yield from _dotted(item, f"{above}{key}.{number}.")
        else:
            yield above + key, value


def _is_numbered_item(item: object) -> bool:
    """Such as `{"message.role": …}` or `{"message": {"role": …}}`, which no payload looks like."""
    if not isinstance(item, dict) or not item:
        return False
    return all("." in key for key in item) or list(item) in _ITEM_NAMES


def _value(value: Any) -> Json:
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    if isinstance(value, dict | list):
        return {"stringValue": json.dumps(value, ensure_ascii=False)}
    names = {bool: "boolValue", int: "intValue", float: "doubleValue"}
    return {names.get(type(value), "stringValue"): value}
