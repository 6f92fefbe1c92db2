"""Turns a trace downloaded from Langfuse back into the spans that its SDK would have sent."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lextrace_collectors.ingest.otlp.from_flat import Json
from lextrace_collectors.ingest.otlp.protocol import Malformed


def is_langfuse(document: object) -> bool:
    return isinstance(document, dict) and isinstance(document.get("observations"), list)


def flat_spans(download: Json) -> Iterator[Json]:
    """The trace stands beside its observations, around them, or is repeated in each of them."""
    trace = download.get("trace") or download
    observations = download["observations"]
    if not isinstance(trace, dict) or not all(isinstance(each, dict) for each in observations):
        raise Malformed("not a valid Langfuse trace: its observations must be objects")
    spans = [_span(observation, trace) for observation in observations]
    tops = [span for span in spans if not span["parent_id"]]
    if len(tops) == 1:
        tops[0]["attributes"].update(_trace_attributes(trace))
    elif trace.get("id"):
        yield _span_for_the_trace(trace, spans)
        for top in tops:
            top["parent_id"] = f"trace {trace['id']}"
    yield from spans


def _span(observation: Json, trace: Json) -> Json:
    metadata = dict(_object(observation.get("metadata")))
    # Of a span that reached Langfuse over OTLP, these are what was sent.
    sent, resource, scope = (
        _object(metadata.pop(key, None)) for key in ("attributes", "resourceAttributes", "scope")
    )
    own = {
        "type": str(observation.get("type") or "span").lower(),
        "input": _unquoted(observation.get("input")),
        "output": _unquoted(observation.get("output")),
        "metadata": metadata,
        "model.name": observation.get("model"),
        "model.parameters": observation.get("modelParameters"),
        "usage_details": _usage(observation),
        "level": observation.get("level"),
        "status_message": observation.get("statusMessage"),
    }
    if sent and own["type"] in ("span", "chain"):
        del own["type"]  # Langfuse's default, which would hide what the attributes say.
    return {
        "trace_id": observation.get("traceId") or trace.get("id"),
        "span_id": observation.get("id"),
        "parent_id": observation.get("parentObservationId"),
        "name": observation.get("name") or own.get("type"),
        "start_time": observation.get("startTime"),
        "end_time": observation.get("endTime"),
        "attributes": {
            **sent,
            **{f"langfuse.observation.{key}": value for key, value in own.items() if value},
            **_identity(observation),
        },
        "resource": resource,
        "scope": scope,
    }


def _usage(observation: Json) -> Json:
    """Langfuse writes zeros where it was told nothing, and older versions counted other units."""
    older = _object(observation.get("usage"))
    if (older.get("unit") or observation.get("unit") or "TOKENS") != "TOKENS":
        return {}
    columns = {
        side: observation.get(f"{side}Usage") or observation.get(name)
        for side, name in (("input", "promptTokens"), ("output", "completionTokens"))
    }
    accounts = (_object(observation.get("usageDetails")), older, columns)
    return next((each for each in accounts if any(v for k, v in each.items() if k != "unit")), {})


def _span_for_the_trace(trace: Json, spans: list[Json]) -> Json:
    """Before version 3, the SDK's trace was no span, and held several observations side by side."""
    times = [str(time) for s in spans for time in (s["start_time"], s["end_time"]) if time]
    return {
        "trace_id": trace["id"],
        "span_id": f"trace {trace['id']}",
        "name": trace.get("name"),
        "start_time": min(times, default=trace.get("timestamp")),
        "end_time": max(times, default=None),
        "attributes": _trace_attributes(trace),
    }


def _trace_attributes(trace: Json) -> Json:
    payloads = {key: _unquoted(trace.get(key)) for key in ("input", "output", "tags")}
    metadata = {
        f"metadata.{key}": value
        for key, value in _object(trace.get("metadata")).items()
        if key not in ("attributes", "resourceAttributes", "scope")
    }
    stated = {**payloads, **metadata}
    return {**{f"langfuse.trace.{k}": v for k, v in stated.items() if v}, **_identity(trace)}


def _identity(source: Json) -> Json:
    names = {
        "userId": "user.id",
        "sessionId": "session.id",
        "release": "langfuse.release",
        "environment": "langfuse.environment",
    }
    return {name: source[key] for key, name in names.items() if source.get(key)}


def _unquoted(value: Any) -> Any:
    """Langfuse may have encoded a payload as JSON once more than it was sent."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _object(value: Any) -> Json:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}
