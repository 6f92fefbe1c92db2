"""The metadata of a stream's chunks, sent as one span event for each chunk."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from lextrace_collectors.dialects.values import count, fill, first, label, mapping
from lextrace_collectors.model.span import Event
from lextrace_collectors.model.trace import Chunk, Step

_EVENT = re.compile(r"chunk|(^|_)(delta|token)$")
# Marks of time, and totals for a whole stream, which describe no one chunk.
_NO_CHUNK = re.compile(r"first|last|chunks|chunking|summary|document|retriev|guard|exception")
_NAMESPACE = re.compile(
    r"^(?:(?:lextrace|gen_ai|llm|ai|stream|streaming|request|metadata|meta|x)_|(?:\w*?_)?chunk_)+"
)
_ALIASES = {
    **dict.fromkeys(("idx", "i", "seq", "sequence", "sequence_number", "number"), "index"),
    **dict.fromkeys(("effort", "reasoning_level"), "reasoning_effort"),
    **dict.fromkeys(("correlation", "corr_id", "correlationid"), "correlation_id"),
    "response_model": "model",
    "model_name": "model",
    "response_finish_reasons": "finish_reason",
}


def read(step: Step) -> Step:
    events = [event for event in step.span.events if _is_chunk(event)]
    if not events:
        return step
    chunks = [_chunk(event, at) for at, event in enumerate(events)]
    carried = {name: value for chunk in reversed(chunks) for name, value in chunk.fields.items()}
    return fill(
        step,
        chunks=tuple(chunks),
        correlation_id=label(carried.get("correlation_id")),
        reasoning_effort=label(carried.get("reasoning_effort")),
    )


def _chunk(event: Event, position: int) -> Chunk:
    fields: dict[str, Any] = {}
    for key, value in event.attributes.items():
        bundle: Mapping[str, Any] = {}
        if _snake(key).endswith(("metadata", "meta", "chunk")):
            bundle = mapping(value)
        for name, held in (bundle or {key: value}).items():
            if held is not None and held != "":
                fields[_field(name)] = held
    index = count(fields.pop("index", None))
    if index is None and count(fields.get("chunk")) is not None:
        index = count(fields.pop("chunk"))
    content = first(fields, "text", "content", "delta", "token")
    size = count(first(fields, "size", "length"))
    return Chunk(
        index=position if index is None else index,
        time_ns=event.time_ns,
        fields=fields,
        kind=label(first(fields, "kind", "type")) or "text",
        size=size or (len(content) if isinstance(content, str) else 0),
    )


def _is_chunk(event: Event) -> bool:
    name = _snake(event.name)
    return not _NO_CHUNK.search(name) and (
        bool(_EVENT.search(name))
        or any(_snake(key).endswith("chunk_index") for key in event.attributes)
    )


@lru_cache(maxsize=1024)
def _field(key: str) -> str:
    name = _NAMESPACE.sub("", _snake(key)[:200]) or key
    return _ALIASES.get(name, name)


@lru_cache(maxsize=1024)
def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-. /:]", "_", name).lower()
