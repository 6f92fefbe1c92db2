"""OTLP's binary form, for collectors that take no JSON.

The `protobuf` package is compiled and its version is often pinned, so the SDK does without it.
"""

import json
import struct
from collections.abc import Iterator
from typing import Any

_NUMBER, _FIXED64, _LENGTH, _FIXED32 = 0, 1, 2, 5

# For each message that `otlp_json` writes: its keys, with their field numbers and types.
_MESSAGES: dict[str, dict[str, tuple[int, str]]] = {
    "request": {"resourceSpans": (1, "resource_spans")},
    "resource_spans": {"resource": (1, "resource"), "scopeSpans": (2, "scope_spans")},
    "resource": {"attributes": (1, "pair")},
    "scope_spans": {"scope": (1, "scope"), "spans": (2, "span")},
    "scope": {"name": (1, "text"), "version": (2, "text")},
    "span": {
        "traceId": (1, "hex"),
        "spanId": (2, "hex"),
        "parentSpanId": (4, "hex"),
        "name": (5, "text"),
        "kind": (6, "number"),
        "startTimeUnixNano": (7, "fixed64"),
        "endTimeUnixNano": (8, "fixed64"),
        "attributes": (9, "pair"),
        "droppedAttributesCount": (10, "number"),
        "events": (11, "event"),
        "droppedEventsCount": (12, "number"),
        "links": (13, "link"),
        "status": (15, "status"),
        "flags": (16, "fixed32"),
    },
    "event": {"timeUnixNano": (1, "fixed64"), "name": (2, "text"), "attributes": (3, "pair")},
    "link": {"traceId": (1, "hex"), "spanId": (2, "hex"), "attributes": (4, "pair")},
    "status": {"message": (2, "text"), "code": (3, "number")},
    "pair": {"key": (1, "text"), "value": (2, "value")},
    "value": {
        "stringValue": (1, "text"),
        "boolValue": (2, "number"),
        "intValue": (3, "number"),
        "doubleValue": (4, "double"),
        "arrayValue": (5, "array"),
        "kvlistValue": (6, "pairs"),
    },
    "array": {"values": (1, "value")},
    "pairs": {"values": (1, "pair")},
}


def from_json(batch: bytes) -> bytes:
    return _message("request", json.loads(batch))


def partial_success(reply: bytes) -> tuple[int, str]:
    """How many spans an `ExportTraceServiceResponse` rejects, and why."""
    partial = fields(fields(reply).get(1))
    count = partial.get(1)
    return count if isinstance(count, int) else 0, _text(partial.get(2))


def status_message(reply: bytes) -> str:
    """Of a `google.rpc.Status`."""
    return _text(fields(reply).get(2))


def retry_delay(status: bytes) -> float | None:
    """The seconds in the `RetryInfo` of a `google.rpc.Status`."""
    detail = fields(fields(status).get(3))
    if not _text(detail.get(1)).endswith("google.rpc.RetryInfo"):
        return None
    delay = fields(fields(detail.get(2)).get(1))
    seconds, nanoseconds = delay.get(1, 0), delay.get(2, 0)
    if isinstance(seconds, int) and isinstance(nanoseconds, int):
        return seconds + nanoseconds / 1e9
    return None


def fields(message: bytes | int | None) -> dict[int, bytes | int]:
    """A reply's numbers and strings by field, up to the first thing that is neither."""
    found: dict[int, bytes | int] = {}
    data = iter(message if isinstance(message, bytes) else b"")
    while (tag := _read_varint(data)) and tag & 7 in (_NUMBER, _LENGTH):
        value = _read_varint(data)
        is_number = tag & 7 == _NUMBER
        found[tag >> 3] = value if is_number else bytes(b for _, b in zip(range(value), data))  # noqa: B905
    return found


def _text(value: bytes | int | None) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def _message(kind: str, message: dict[str, Any]) -> bytes:
    return b"".join(
        _field(*_MESSAGES[kind][key], item)
        for key, value in message.items()
        for item in (value if isinstance(value, list) else [value])
    )


def _field(number: int, kind: str, value: Any) -> bytes:
    match kind:
        case "number":
            return _varint(number << 3 | _NUMBER) + _varint(int(value) % 2**64)
        case "fixed64":
            return _varint(number << 3 | _FIXED64) + struct.pack("<Q", int(value))
        case "double":
            return _varint(number << 3 | _FIXED64) + struct.pack("<d", float(value))
        case "fixed32":
            return _varint(number << 3 | _FIXED32) + struct.pack("<I", value)
        case "text":
            data: bytes = value.encode()
        case "hex":
            data = bytes.fromhex(value)
        case _:
            data = _message(kind, value)
    return _varint(number << 3 | _LENGTH) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    data.append(number)
    return bytes(data)


def _read_varint(data: Iterator[int]) -> int:
    number = 0
    for shift, byte in zip(range(0, 70, 7), data, strict=False):
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number
