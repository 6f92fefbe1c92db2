"""Refuses a request of too many small things before it is parsed.

Two bytes of an empty span take a hundred times as much once parsed, so a limit on bytes is not
enough. Most requests are cleared by counting a few byte values, and are never walked.
"""

import re
from collections import Counter
from functools import cache
from typing import Any, NamedTuple

from lextrace_collectors.ingest.otlp.protocol import (
    MAX_DOCUMENT_BYTES,
    MAX_REQUEST_BYTES,
    REQUEST_TYPES,
    TooLarge,
)
from lextrace_collectors.model.span import Signal


class Limits(NamedTuple):
    records: int  # Spans or log records, and also the resources and the scopes they are in.
    values: int  # Attributes, events, links and the members of lists.
    fields: int
    json_values: int


SENT = Limits(records=200_000, values=2_000_000, fields=10_000_000, json_values=4_000_000)
IMPORTED = Limits._make(most * MAX_DOCUMENT_BYTES // MAX_REQUEST_BYTES for most in SENT)

_LEVELS = {
    "resources": ("resource_spans", "resourceSpans", "resource_logs", "resourceLogs", "batches"),
    "scopes": ("scope_spans", "scopeSpans", "scope_logs", "scopeLogs"),
    "spans or log records": ("spans", "log_records", "logRecords"),
}
_COUNTED_AS = {key: level for level, keys in _LEVELS.items() for key in keys}
_VALUES = "attributes, events and list items"
_DEEPEST = 100  # The parser gives up here too.
# The first byte of each length-delimited field numbered 1 to 15.
_TAGS = bytes(number << 3 | 2 for number in range(1, 16))
_JSON_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[{,])', re.DOTALL)


def check_protobuf(body: bytes, signal: Signal, limits: Limits = SENT) -> None:
    records, values = limits.records, limits.values
    deep = len(body) > 2 * values and len(body) - len(body.translate(None, _TAGS)) > values
    if deep or (len(body) > 2 * records and max(map(body.count, b"\x0a\x12")) > records):
        walk = _Walk(body, _DEEPEST if deep else len(_LEVELS), limits)
        walk.message(REQUEST_TYPES[signal].DESCRIPTOR, 0, len(body), 0)


def check_json(body: bytes, limits: Limits = SENT) -> None:
    if sum(map(body.count, b"[{,")) > limits.json_values:  # Some may be inside strings.
        count = 0
        for token in _JSON_TOKEN.finditer(body):
            if (count := count + (token.lastindex or 0)) > limits.json_values:
                raise _too_many("JSON values", limits.json_values)


def check_document(document: Any, limits: Limits = SENT) -> None:
    """For parsed JSON, before each span becomes a message."""
    members = [document]
    for level, keys in _LEVELS.items():
        lists = (each.get(key) for each in members if isinstance(each, dict) for key in keys)
        members = [member for found in lists if isinstance(found, list) for member in found]
        if len(members) > limits.records:
            raise _too_many(level, limits.records)


class _Walk:
    def __init__(self, body: bytes, depth: int, limits: Limits) -> None:
        self._body, self._depth, self._limits = body, depth, limits
        self._counts: Counter[str] = Counter()
        self._fields = 0

    def message(self, descriptor: Any, at: int, end: int, depth: int) -> None:
        """A broken message is passed over, and left for the parser to name."""
        nested = _nested(descriptor)
        while at < end:
            self._fields += 1
            if self._fields > self._limits.fields:
                raise _too_many("fields", self._limits.fields)
            tag, at = self._varint(at, end)
            if tag & 7 != 2:
                at = self._varint(at, end)[1] if tag & 7 == 0 else at + {1: 8, 5: 4}.get(tag & 7, 0)
                continue
            size, at = self._varint(at, end)
            if field := nested.get(tag >> 3):
                inner, counted_as = field
                if counted_as:
                    self._count(counted_as)
                if size and depth + 1 < self._depth:
                    self.message(inner, at, min(at + size, end), depth + 1)
            at += size

    def _count(self, what: str) -> None:
        self._counts[what] += 1
        limit = self._limits.values if what == _VALUES else self._limits.records
        if self._counts[what] > limit:
            raise _too_many(what, limit)

    def _varint(self, at: int, end: int) -> tuple[int, int]:
        value = shift = 0
        while at < end and shift < 70:
            byte = self._body[at]
            value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
            if byte < 0x80:
                return value, at
        return 0, end


@cache
def _nested(descriptor: Any) -> dict[int, tuple[Any, str | None]]:
    """By field number: the type of a message's inner messages, and what repeated ones count as."""
    return {
        field.number: (
            field.message_type,
            _COUNTED_AS.get(field.name, _VALUES) if field.is_repeated else None,
        )
        for field in descriptor.fields
        if field.message_type
    }


def _too_many(what: str, limit: int) -> TooLarge:
    return TooLarge(f"a request may hold at most {limit:,} {what}; split it into smaller ones")
