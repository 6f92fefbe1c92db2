"""Spans as one line of OTLP/JSON, the form in which they are written, spooled and sent."""

from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan

from lextrace.recorder._privacy import Privacy, to_json

SCOPE = "lextrace"
_HAS_IS_REMOTE, _IS_REMOTE = 0x100, 0x200


def encode(spans: Sequence[ReadableSpan], privacy: Privacy, dropped: int = 0) -> bytes:
    """The count of dropped spans rides on one span alone, so that counts can be added up."""
    marked = [_group([spans[0]], privacy, {"lextrace.dropped_spans": dropped})] if dropped else []
    groups: dict[tuple[int, int], list[ReadableSpan]] = {}
    for span in spans[len(marked) :]:
        groups.setdefault((id(span.resource), id(span.instrumentation_scope)), []).append(span)
    request = {"resourceSpans": marked + [_group(group, privacy, {}) for group in groups.values()]}
    return to_json(request).encode(errors="replace") + b"\n"


def _group(spans: list[ReadableSpan], privacy: Privacy, extra: Mapping[str, int]) -> dict[str, Any]:
    scope = spans[0].instrumentation_scope
    named = {"name": scope.name, "version": scope.version or ""} if scope else {}
    # The recorder's own spans were scrubbed as they ended, before the app's exporters got them.
    foreign = None if scope and scope.name == SCOPE else privacy
    return {
        "resource": {"attributes": _pairs({**spans[0].resource.attributes, **extra})},
        "scopeSpans": [{"scope": named, "spans": [_span(span, foreign) for span in spans]}],
    }


def _span(span: ReadableSpan, privacy: Privacy | None) -> dict[str, Any]:
    def pairs(attributes: Mapping[str, Any] | None) -> list[dict[str, Any]]:
        return _pairs(privacy.foreign_attributes(attributes or {}) if privacy else attributes)

    scrub = privacy.scrub if privacy else str
    assert span.context is not None
    encoded: dict[str, Any] = {
        "traceId": f"{span.context.trace_id:032x}",
        "spanId": f"{span.context.span_id:016x}",
        "name": scrub(span.name),
        "kind": span.kind.value + 1,
        "startTimeUnixNano": str(span.start_time),
        "endTimeUnixNano": str(span.end_time),
        "attributes": pairs(span.attributes),
    }
    if span.parent:
        encoded["parentSpanId"] = f"{span.parent.span_id:016x}"
        encoded["flags"] = _HAS_IS_REMOTE | (_IS_REMOTE if span.parent.is_remote else 0)
    optional = {
        "events": [
            {"name": e.name, "timeUnixNano": str(e.timestamp), "attributes": pairs(e.attributes)}
            for e in span.events
        ],
        "links": [
            {
                "traceId": f"{link.context.trace_id:032x}",
                "spanId": f"{link.context.span_id:016x}",
                "attributes": pairs(link.attributes),
            }
            for link in span.links
        ],
        "droppedAttributesCount": span.dropped_attributes,
        "droppedEventsCount": span.dropped_events,
    }
    if code := span.status.status_code.value:
        encoded["status"] = {"code": code, "message": scrub(span.status.description or "")}
    return encoded | {key: value for key, value in optional.items() if value}


def _pairs(attributes: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in (attributes or {}).items()]


def _value(value: Any) -> dict[str, Any]:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int() if -(2**63) <= value < 2**63:
            return {"intValue": str(int(value))}
        case float():
            return {"doubleValue": value if value - value == 0 else to_json(value)}
        case None:
            return {}
        case Mapping():
            return {"kvlistValue": {"values": _pairs(value)}}
        case Sequence() if not isinstance(value, bytes):
            return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {"stringValue": str(value)}
