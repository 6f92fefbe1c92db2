"""Follows each metadata field of a model call from hop to hop."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from lextrace.recorder._calls.exchange import Exchange
from lextrace.streams import Assembly

Hops = dict[str, dict[str, Any]]

GATEWAY_HEADER = "x-langsmith-gateway-metadata"
PASSED_ON = {  # Request headers that every later call of a run should carry too.
    "correlation_id": ("x-correlation-id", "correlation-id", "x-correlationid"),
    "traceparent": ("traceparent",),
    "origin": ("x-origin", "x-lextrace-origin"),
}
_ORIGIN_IN_BAGGAGE = re.compile(r"(?:^|,)\s*lextrace\.origin=([^,;]*)")
_EFFORT = re.compile(r"(reasoning_?)?effort|thinking_?(level|budget)|budget_tokens", re.I)
_NOT_SETTINGS = frozenset(
    (
        "messages",
        "input",
        "contents",
        "tools",
        "functions",
        "toolConfig",
        "prompt",
        "promptVariables",
        "system",
        "systemInstruction",
        "response_format",
        "text",
        "format",
        "metadata",
        "labels",
        "ls_structured_output_format",
        "responseSchema",
        "responseJsonSchema",
        "response_schema",
        "response_json_schema",
    )
)


def on_the_wire(exchange: Exchange, reply: Assembly, wanted: Mapping[str, str]) -> Hops:
    """The fields that the request and the response held."""
    asked, answered = exchange.request_headers, exchange.response_headers
    hops: Hops = {
        field: {"request": next(filter(None, map(asked.get, names)), None)}
        for field, names in PASSED_ON.items()
    }
    if origin := _ORIGIN_IN_BAGGAGE.search(asked.get("baggage", "")):
        hops["origin"]["request"] = unquote(origin[1])
    for field, source in wanted.items():
        answer = exchange.extras.get(field, answered.get(source.lower()))
        sent = asked.get(source.lower(), exchange.body.get(source))
        hops[field] = {"request": sent} if sent is not None or answer is None else {"wire": answer}
    if (effort := next(efforts(exchange.body), None)) is not None:
        hops["reasoning_effort"] = {"request": effort}
    received = {
        "gateway": _gateway(answered.get(GATEWAY_HEADER)),
        "response_id": reply.id,
        "model": reply.model,
        "usage": dict(reply.usage),
        "finish_reason": reply.finish_reason,
    }
    return hops | {field: {"wire": value} for field, value in received.items() if value}


def efforts(settings: Mapping[str, Any]) -> Iterator[Any]:
    """Each statement of how hard the model should think, named levels before token budgets."""
    found = [value for key, value in leaves(settings) if _EFFORT.fullmatch(key)]
    levels = [str(getattr(v, "value", v)).lower() for v in found if not isinstance(v, int)]
    yield from levels
    yield from (value for value in found if isinstance(value, int))


def leaves(settings: Mapping[str, Any], depth: int = 4) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        if key in _NOT_SETTINGS or value is None:
            continue
        inner = vars(value) if hasattr(type(value), "__pydantic_fields__") else value
        if isinstance(inner, dict) and depth:
            yield from leaves(inner, depth - 1)
        else:
            yield str(key), value


def _gateway(header: str | None) -> dict[str, Any] | None:
    with suppress(ValueError):
        if header and isinstance(metadata := json.loads(header), dict):
            return metadata
    return None
