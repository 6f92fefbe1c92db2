"""The `lextrace.*` attributes and events of the recorder and the guards; see docs/attributes.md.

Any sender may write them, so one that is malformed is passed over and the rest still count.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lextrace_collectors.dialects.values import label
from lextrace_collectors.model.recorded import (
    HOPS,
    NOT_RECORDED,
    Call,
    GuardEvent,
    Mutation,
    Recorded,
)
from lextrace_collectors.model.span import Span
from lextrace_collectors.model.trace import Chunk, Delta

T = TypeVar("T")

_GUARD = "lextrace.guard"
_DESCRIBES_PARENT = "lextrace.describes_parent"
_LISTS = ("lextrace.mutations", "lextrace.calls")
_MARKS = frozenset(
    f"lextrace.{name}"
    for name in (
        "watched",
        "mutations",
        "hops",
        "calls",
        "chunks",
        "digests_only",
        "not_recorded",
        "tool.received",
        "tool.dropped",
        "messages.read",
        "messages.wrote",
    )
)
_NOTHING: tuple[None, tuple[Chunk, ...]] = (None, ())


class _Shape(Struct):
    kind: str = "text"
    fields: tuple[str, ...] = ()


class _ChunkLog(Struct):
    shapes: list[_Shape]
    times: list[int]
    sizes: list[int]
    shape_of: list[int]
    deltas: list[tuple[int, int | None, str, str | None, str | None]] = []


_mutations = msgspec.json.Decoder(tuple[Mutation, ...])
_calls = msgspec.json.Decoder(tuple[Call, ...])
_hops = msgspec.json.Decoder(dict[str, dict[str, Any]])
_chunk_log = msgspec.json.Decoder(_ChunkLog)


def fold(spans: Sequence[Span]) -> Sequence[Span]:
    """Merge into another instrumentor's span what the recorder saw of the same work."""
    notes = [span for span in spans if _DESCRIBES_PARENT in span.attributes]
    if not notes:
        return spans
    kept = {span.id: span for span in spans if _DESCRIBES_PARENT not in span.attributes}
    added: dict[str, list[Span]] = defaultdict(list)
    for note in sorted(notes, key=lambda span: span.start_ns):
        if note.parent_id in kept:
            added[note.parent_id].append(note)
        else:
            kept[note.id] = note
    return [
        _with_notes(span, added[span.id]) if span.id in added else span for span in kept.values()
    ]


def _with_notes(span: Span, notes: list[Span]) -> Span:
    attributes = dict(span.attributes)
    for note in notes:
        attributes |= note.attributes
    if len(notes) > 1:  # One span of theirs may cover several requests.
        for key in _LISTS:
            items = (str(note.attributes.get(key, ""))[1:-1] for note in notes)
            attributes[key] = f"[{','.join(filter(None, items))}]"
    events = (*span.events, *(event for note in notes for event in note.events))
    return replace(span, attributes=attributes, events=events)


def read(span: Span) -> tuple[Recorded | None, tuple[Chunk, ...]]:
    guards = _guard_events(span) if span.events else ()
    if not guards and _MARKS.isdisjoint(span.attributes):
        return _NOTHING
    get = span.attributes.get
    hops = _decoded(_hops, get("lextrace.hops")) or {}
    verdict, received = get("lextrace.verdict"), get("lextrace.tool.received")
    dropped = get("lextrace.tool.dropped")
    recorded = Recorded(
        watched=get("lextrace.watched") is True,
        digests_only=get("lextrace.digests_only") is True,
        not_recorded=_not_recorded(get("lextrace.not_recorded")),
        read=tuple(str(get("lextrace.messages.read", "")).split()),
        wrote=tuple(str(get("lextrace.messages.wrote", "")).split()),
        mutations=_decoded(_mutations, get("lextrace.mutations")) or (),
        continues=label(get("lextrace.continues")),
        hops={field: {hop: at[hop] for hop in HOPS if hop in at} for field, at in hops.items()},
        verdict=verdict if verdict in ("clean", "recoverable", "refuse") else None,
        calls=_decoded(_calls, get("lextrace.calls")) or (),
        received=received if isinstance(received, str) else None,
        dropped=tuple(map(str, dropped)) if isinstance(dropped, list | tuple) else (),
        guards=guards,
    )
    log = _decoded(_chunk_log, get("lextrace.chunks"))
    return recorded, _chunks(log, span.start_ns) if log else ()


def _not_recorded(topics: Any) -> tuple[str, ...]:
    listed = topics if isinstance(topics, list | tuple) else [topics] if topics else []
    return tuple(topic if topic in NOT_RECORDED else "other" for topic in listed)


def _decoded(decoder: "msgspec.json.Decoder[T]", value: Any) -> T | None:
    try:
        return decoder.decode(value) if isinstance(value, str) else None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def _chunks(log: _ChunkLog, start_ns: int) -> tuple[Chunk, ...]:
    shapes: Mapping[int, tuple[dict[str, Any], str]] = {
        number: (dict.fromkeys(shape.fields, True), shape.kind)
        for number, shape in enumerate(log.shapes)
    }
    deltas: dict[int, list[Delta]] = defaultdict(list)
    for index, *delta in log.deltas:
        deltas[index].append(Delta(*delta))  # type: ignore[arg-type]
    rows = enumerate(zip(log.times, log.sizes, log.shape_of, strict=False))
    return tuple(
        Chunk(index, start_ns + micros * 1000, *shapes[shape], size, tuple(deltas.get(index, ())))
        for index, (micros, size, shape) in rows
        if shape in shapes
    )


def _guard_events(span: Span) -> tuple[GuardEvent, ...]:
    events = []
    for event in span.events:
        if event.name == _GUARD:
            details = {k.removeprefix(f"{_GUARD}."): v for k, v in event.attributes.items()}
            guard, action = str(details.pop("name", "")), str(details.pop("action", ""))
            events.append(GuardEvent(guard, action, event.time_ns, details))
    return tuple(events)
