"""Sequence to Mermaid sequence diagram."""

from dataclasses import replace
from itertools import groupby

from lextrace.diagrams import _palette as palette
from lextrace.diagrams._mermaid import MAX_TEXT_SIZE, SHORT_LABEL, fits, sequence_text
from lextrace.diagrams._schema import Message, Note, Sequence, gravity, involved
from lextrace.diagrams._text import shorten

_ARROWS = {"call": "->>", "reply": "-->>", "failure": "--x"}
_MAX_EVENTS = MAX_TEXT_SIZE // 12  # No more than this many of the shortest messages fit.
_FOLDED_EVENTS = 300


def to_sequence(sequence: Sequence) -> str:
    """Return Mermaid source. Past Mermaid's size limit the middle is folded, with a note."""
    if len(sequence.events) <= _MAX_EVENTS and fits(source := _source(sequence)):
        return source
    limit = _FOLDED_EVENTS
    while not fits(source := _source(_folded(sequence, limit))):
        limit = limit * 2 // 3
    return source


def _folded(sequence: Sequence, limit: int) -> Sequence:
    """Keep marked notes, with the event that each follows, then the beginning and the end."""
    events, wording = sequence.events, sequence.wording
    marks = [event.mark if isinstance(event, Note) else None for event in events] + [None]

    def importance(index: int) -> tuple[int, int]:
        return min(map(gravity, marks[index : index + 2])), min(index, len(events) - 1 - index)

    kept = set(sorted(range(len(events)), key=importance)[:limit])
    first = sequence.participants[0].id
    shown: list[Message | Note] = []
    for is_kept, run in groupby(range(len(events)), key=kept.__contains__):
        if is_kept:
            shown += (events[index] for index in run)
        else:
            shown.append(Note(first, wording.more.format(count=f"{len(list(run)):,}")))
    used = {first, *(name for event in shown for name in involved(event))}
    participants = [participant for participant in sequence.participants if participant.id in used]

    notes = [wording.folded.format(shown=f"{len(kept):,}", total=f"{len(events):,}")]
    labels = [event.label for event in shown] + [each.label for each in participants]
    if any(len(label) > SHORT_LABEL for label in labels):
        notes.append(wording.shortened)
    shown.insert(0, Note(first, "\n".join(notes)))
    return Sequence(
        tuple(replace(each, label=shorten(each.label, SHORT_LABEL)) for each in participants),
        tuple(replace(event, label=shorten(event.label, SHORT_LABEL)) for event in shown),
    )


def _source(sequence: Sequence) -> str:
    names = {each.id: f"p{index}" for index, each in enumerate(sequence.participants)}
    body = [
        f"{'actor' if each.person else 'participant'} {names[each.id]} "
        f"as {sequence_text(each.label)}"
        for each in sequence.participants
    ]
    for event in sequence.events:
        text = sequence_text(event.label)
        if isinstance(event, Message):
            body.append(f"{names[event.source]}{_ARROWS[event.kind]}{names[event.target]}: {text}")
        elif event.mark:
            red, green, blue = bytes.fromhex(palette.MARKED[event.mark].border.light[1:])
            tint = f"rect rgba({red}, {green}, {blue}, 0.25)"
            body += [tint, f"  Note over {names[event.over]}: {text}", "end"]
        else:
            body.append(f"Note over {names[event.over]}: {text}")
    return "\n  ".join(["sequenceDiagram", *body]) + "\n"
