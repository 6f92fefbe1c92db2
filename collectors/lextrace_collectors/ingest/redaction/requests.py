"""Applies redaction to every place in an export request where text can be."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from lextrace_collectors.ingest.otlp.protocol import Request, all_records, signal_of
from lextrace_collectors.ingest.redaction.streams import redact_chunk_log, redact_series
from lextrace_collectors.ingest.redaction.text import Redactor

# Lists of the recorder's digests, which were made from the original text and must stay so.
_DIGESTS = ("lextrace.messages.read", "lextrace.messages.wrote")
_MOMENT = re.compile(r"time|created|(?:^|[._])(?:at|ms|ns|ts)$", re.IGNORECASE)


def redact_request(redactor: Redactor, request: Request) -> None:
    """In place."""
    request.DiscardUnknownFields()  # What cannot be read cannot be redacted.
    if signal_of(request) == "logs":
        logs = (
            ((log.trace_id, log.span_id, log.event_name), {**_named(log), "body": log.body})
            for log in all_records(request)
        )
        redact_series(redactor, logs)
    else:
        for span in all_records(request):
            redact_series(redactor, ((event.name, _named(event)) for event in span.events))
            if (log := _named(span).get("lextrace.chunks")) is not None:
                redact_chunk_log(redactor, log)
    _walk(request, cache(redactor.text))  # A history repeats in every call.


def _named(record: Any) -> dict[str, AnyValue]:
    return {pair.key: pair.value for pair in record.attributes}


def _walk(message: Any, redact: Callable[[str], str]) -> None:
    if isinstance(message, KeyValue):
        is_moment = message.value.HasField("int_value") and _MOMENT.search(message.key)
        if is_moment or message.key in _DIGESTS:
            return
    elif isinstance(message, AnyValue):
        _redact_scalar(message, redact)
    for field, value in message.ListFields():
        if field.type == field.TYPE_MESSAGE:
            for member in value if field.is_repeated else [value]:
                _walk(member, redact)
        elif isinstance(value, str) and (redacted := redact(value)) != value:
            setattr(message, field.name, redacted)


def _redact_scalar(value: AnyValue, redact: Callable[[str], str]) -> None:
    if value.HasField("bytes_value"):
        text = value.bytes_value.decode(errors="surrogateescape")
        value.bytes_value = redact(text).encode(errors="surrogateescape")
    elif value.int_value >= 10**9 and (tag := redact(str(value.int_value))) != str(value.int_value):
        value.string_value = tag
