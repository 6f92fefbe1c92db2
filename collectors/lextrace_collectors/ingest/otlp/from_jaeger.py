"""Turns a trace of Jaeger's query API back into the OTLP/JSON that Jaeger was sent."""

from typing import Any

from lextrace_collectors.ingest.otlp.from_json import WRONG_VALUE
from lextrace_collectors.ingest.otlp.protocol import Malformed, Rejections

Json = dict[str, Any]

VALUE_KEYS = {
    "bool": "boolValue",
    "int64": "intValue",
    "float64": "doubleValue",
    "binary": "bytesValue",
    "string": "stringValue",
}
UNSTATED_TYPES = {bool: "bool", int: "int64", float: "float64"}


def from_jaeger(trace: Json, rejections: Rejections) -> Json:
    groups: dict[str, Json] = {}
    try:
        processes = trace.get("processes") or {}
        for source in trace["spans"] or ():
            try:
                scope, span = _span(source)
                process = source.get("process") or processes.get(source.get("processID"), {})
                key = str(source.get("process") or source.get("processID"))
                if key not in groups:
                    groups[key] = {"resource": _resource(process), "scopeSpans": []}
            except WRONG_VALUE as error:
                rejections.add(f"a Jaeger span: {_cause(error)}")
                continue
            scopes = groups[key]["scopeSpans"]
            if not scopes or scopes[-1]["scope"] != scope:
                scopes.append({"scope": scope, "spans": []})
            scopes[-1]["spans"].append(span)
    except WRONG_VALUE as error:
        raise Malformed(f"not a valid Jaeger trace: {_cause(error)}") from None
    return {"resourceSpans": list(groups.values())}


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"{error} is missing"
    return str(error) if isinstance(error, ValueError) else "a field has the wrong type"


def _resource(process: Json) -> Json:
    tags = _tags(process.get("tags"))
    if name := process.get("serviceName"):
        tags["service.name"] = {"stringValue": name}
    return {"attributes": _attributes(tags)}


def _span(source: Json) -> tuple[Json, Json]:
    tags = _tags(source.get("tags"))
    scope = {
        "name": _take(tags, "otel.scope.name") or _take(tags, "otel.library.name"),
        "version": _take(tags, "otel.scope.version") or _take(tags, "otel.library.version"),
    }
    code = _take(tags, "otel.status_code")
    if "error" in tags and next(iter(tags["error"].values())) in (True, "true"):
        code = "ERROR"
        del tags["error"]
    trace_id = source["traceID"].zfill(32)
    links = [
        {"traceId": link["traceID"].zfill(32), "spanId": link["spanID"].zfill(16)}
        for link in sorted(
            source.get("references") or (), key=lambda link: link.get("refType") != "CHILD_OF"
        )
    ]
    parent = next((link for link in links if link["traceId"] == trace_id), {})
    start = _nanoseconds("startTime", source["startTime"])
    return scope, {
        "traceId": trace_id,
        "spanId": source["spanID"].zfill(16),
        "parentSpanId": parent.get("spanId") or (source.get("parentSpanID") or "").zfill(16),
        "name": source.get("operationName"),
        "kind": _take(tags, "span.kind"),
        "startTimeUnixNano": start,
        "endTimeUnixNano": start + _nanoseconds("duration", source.get("duration") or 0),
        "status": {"code": code, "message": _take(tags, "otel.status_description")},
        "attributes": _attributes(tags),
        "events": [_event(log) for log in source.get("logs") or ()],
        "links": [link for link in links if link is not parent],
    }


def _event(log: Json) -> Json:
    fields = _tags(log.get("fields"))
    return {
        "name": _take(fields, "event"),
        "timeUnixNano": _nanoseconds("timestamp", log.get("timestamp") or 0),
        "attributes": _attributes(fields),
    }


def _nanoseconds(name: str, microseconds: Any) -> int:
    try:
        return int(microseconds) * 1000
    except WRONG_VALUE:
        raise ValueError(f"{name} is {microseconds!r:.40}, not a number of microseconds") from None


def _tags(tags: list[Json] | None) -> dict[str, Json]:
    return {tag["key"]: _value(tag.get("value"), tag.get("type") or "") for tag in tags or ()}


def _value(value: Any, stated_type: str) -> Json:
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(item, "") for item in value]}}
    kind = UNSTATED_TYPES.get(type(value), "string")
    if kind == "string" or stated_type.lower() == "float64":
        kind = stated_type.lower()
    return {VALUE_KEYS.get(kind, "stringValue"): value}


def _take(tags: dict[str, Json], key: str) -> Any:
    """Jaeger keeps in tags what OTLP keeps in fields."""
    return tags.pop(key)["stringValue"] if "stringValue" in tags.get(key, ()) else None


def _attributes(tags: dict[str, Json]) -> list[Json]:
    return [{"key": key, "value": value} for key, value in tags.items()]
