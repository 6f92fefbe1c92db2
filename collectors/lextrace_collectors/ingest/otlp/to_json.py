"""Writes OTLP/JSON, which unlike protobuf's own JSON has hex ids and numbered enums."""

import math
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from typing import Any

import msgspec

from lextrace_collectors.ingest.otlp.protocol import request_of
from lextrace_collectors.model.span import Segment

Writer = Callable[[Any], Any]


def to_json(segment: Segment) -> bytes:
    """One line, which `read_file` and `split` turn back into the same segment."""
    return msgspec.json.encode(_message(request_of(segment)))


def _message(message: Any) -> dict[str, Any]:
    return {field.json_name: _writer(field)(value) for field, value in message.ListFields()}


@cache
def _writer(field: Any) -> Writer:
    writers: dict[int, Writer] = {
        field.TYPE_MESSAGE: _message,
        field.TYPE_BYTES: bytes.hex if field.name.endswith("_id") else _base64,
        field.TYPE_DOUBLE: _double,
        field.TYPE_INT64: str,
        field.TYPE_FIXED64: str,
    }
    write = writers.get(field.type, lambda value: value)
    return (lambda values: list(map(write, values[:]))) if field.is_repeated else write


def _base64(content: bytes) -> str:
    return b64encode(content).decode()


def _double(number: float) -> float | str:
    if math.isfinite(number):
        return number
    return {"inf": "Infinity", "-inf": "-Infinity", "nan": "NaN"}[str(number)]
