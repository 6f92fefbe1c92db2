"""Redacts values that a stream split across its chunks, where no one chunk shows them."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from opentelemetry.proto.common.v1.common_pb2 import AnyValue

from lextrace_collectors.ingest.redaction.text import Redactor

_FRAGMENT = re.compile(r"(?:delta|chunk|content|text|token|arguments|args|json|body)$", re.I)
_SLOT = re.compile(r"(?:slot|(?:call|choice|block|output)[._]?index)$", re.I)

# A piece of text, as the holder and the key under which it can be read and replaced.
_Piece = tuple[Any, Any]


def redact_chunk_log(redactor: Redactor, value: AnyValue) -> None:
    """The recorder's `lextrace.chunks`, whose deltas are rows of chunk, slot and fragment."""
    log = _parsed(value.string_value)
    rows = log.get("deltas") if isinstance(log, dict) else None
    streams: dict[Hashable, list[_Piece]] = defaultdict(list)
    for row in rows if isinstance(rows, list) else ():
        if isinstance(row, list) and len(row) > 2 and isinstance(row[2], str):
            streams[repr(row[1])].append((row, 2))
    if _redact(redactor, streams.values()):
        value.string_value = _dumped(log)


def redact_series(redactor: Redactor, series: Iterable[tuple[Hashable, dict[str, Any]]]) -> None:
    """Events or log records in order: what each is, and its values by name.

    Those of one kind continue each other wherever they hold text at the same place.
    """
    streams: dict[Hashable, list[_Piece]] = defaultdict(list)
    documents = []
    for kind, values in series:
        slot = [str(value) for name, value in values.items() if _SLOT.search(name)]
        for name, value in _strings(values):
            parsed = _parsed(value.string_value)
            box = [parsed if isinstance(parsed, dict) else value.string_value]
            pieces = list(_pieces(box, 0, (kind, *slot, name)))
            for path, piece in pieces:
                streams[path].append(piece)
            documents.append((value, box, pieces, [holder[key] for _, (holder, key) in pieces]))
    if _redact(redactor, streams.values()):
        for value, (held,), pieces, before in documents:
            if before != [holder[key] for _, (holder, key) in pieces]:
                value.string_value = held if isinstance(held, str) else _dumped(held)


def _strings(values: dict[str, Any]) -> Iterator[tuple[str, AnyValue]]:
    for name, value in values.items():
        if value.HasField("string_value"):
            yield name, value
        yield from _strings({f"{name}.{p.key}": p.value for p in value.kvlist_value.values})
        yield from _strings({f"{name}.{n}": v for n, v in enumerate(value.array_value.values)})


def _pieces(holder: Any, key: Any, path: tuple[Any, ...]) -> Iterator[tuple[Hashable, _Piece]]:
    held = holder[key]
    if isinstance(held, str):
        if _FRAGMENT.search(str(path[-1])):
            yield path, (holder, key)
    elif len(path) > 12:
        return
    elif isinstance(held, dict):
        for name in held:
            yield from _pieces(held, name, (*path, name))
    elif isinstance(held, list):
        for at, item in enumerate(held):  # A delta names its own slot.
            slot = item.get("index", at) if isinstance(item, dict) else at
            yield from _pieces(held, at, (*path, repr(slot)))


def _redact(redactor: Redactor, streams: Iterable[list[_Piece]]) -> bool:
    changed = False
    for pieces in streams:
        texts = [holder[key] for holder, key in pieces]
        # A run of whole values, or of ever longer copies, is no text in pieces.
        if len(texts) > 1 and not all(map(str.startswith, texts[1:], [t or "\0" for t in texts])):
            for (holder, key), text in zip(pieces, redactor.fragments(texts), strict=True):
                changed |= holder[key] != text
                holder[key] = text
    return changed


def _parsed(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _dumped(document: Any) -> str:
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()
