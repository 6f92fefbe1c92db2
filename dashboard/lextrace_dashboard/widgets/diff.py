"""Two versions of a text side by side, with each changed character marked."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup
from rapidfuzz.distance import Indel, Postfix, Prefix

from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe

CONTEXT = 160
LONGEST_CHANGE = 4_000
MOST_PIECES = 400
MOST_COMPARISONS = 25_000_000  # Alignment is quadratic, so longer texts are cut in two first.
ANCHOR = 24


class Piece(NamedTuple):
    """A stretch of both texts. It is unchanged when the two sides are equal."""

    before: str
    after: str


def compare(before: str, after: str) -> list[Piece]:
    """Pieces whose sides, joined, give back the two texts."""
    pieces = filter(any, _align(before, after))
    runs = groupby(pieces, key=lambda piece: piece.before == piece.after)
    return [Piece(*map("".join, zip(*run, strict=True))) for _, run in runs]


def diff(before: str, after: str, labels: tuple[str, str] | None = None) -> Markup:
    pieces = compare(before, after)
    changes = [piece for piece in pieces if piece.before != piece.after]
    removed, added = (sum(len(piece[side]) for piece in changes) for side in (0, 1))
    old, new = labels or (say("diff.before"), say("diff.after"))
    shown = pieces[:MOST_PIECES]
    more = safe.muted(say("diff.more")) if len(pieces) > len(shown) else None
    return safe.tag(
        "div",
        safe.columns(
            _side(old, say("diff.removed", count=removed) if removed else None, shown, 0),
            _side(new, say("diff.added", count=added) if added else None, shown, 1),
        ),
        more,
        cls="lx-diff",
    )


def _align(before: str, after: str) -> Iterator[Piece]:
    head = Prefix.similarity(before, after)
    tail = Postfix.similarity(before[head:], after[head:])
    old, new = before[head : len(before) - tail], after[head : len(after) - tail]
    yield Piece(before[:head], before[:head])
    if len(old) * len(new) <= MOST_COMPARISONS:
        yield from _align_characters(old, new)
    elif cut := _shared_place(old, new):
        yield from _align(old[: cut[0]], new[: cut[1]])
        yield from _align(old[cut[0] :], new[cut[1] :])
    else:
        yield Piece(old, new)
    yield Piece(before[len(before) - tail :], before[len(before) - tail :])


def _shared_place(old: str, new: str) -> tuple[int, int] | None:
    """Where a passage from near the middle of `old` stands in each text."""
    for eighth in (4, 3, 5, 2, 6):
        at = len(old) * eighth // 8
        passage = old[at : at + ANCHOR]
        places = {new.find(passage, at), new.rfind(passage, 0, at + len(passage))} - {-1}
        if places:
            return at, min((abs(place - at), place) for place in places)[1]
    return None


def _align_characters(old: str, new: str) -> Iterator[Piece]:
    edits = Indel.opcodes(old, new)
    for position, edit in enumerate(edits):
        before, after = old[edit.src_start : edit.src_end], new[edit.dest_start : edit.dest_end]
        inside = 0 < position < len(edits) - 1
        if edit.tag == "equal" and inside and len(before.encode(errors="replace")) < 3:
            # A letter or two that a rewritten passage happens to share would only confuse.
            yield from (Piece(before, ""), Piece("", after))
        else:
            yield Piece(before, after)


def _side(label: str, change: str | None, pieces: list[Piece], side: int) -> Markup:
    parts: list[safe.Content] = []
    for piece in pieces:
        if piece.before == piece.after:
            parts.append(_shortened(piece.before, 2 * CONTEXT, "diff.unchanged"))
        elif piece[side]:
            changed = _shortened(_visible(piece[side]), LONGEST_CHANGE, "diff.changed")
            parts.append(safe.tag(("del", "ins")[side], changed))
    heading = safe.tag("div", safe.tag("strong", label), safe.muted(change), cls="lx-line")
    return safe.join([heading, safe.tag("div", *parts, cls="lx-text")])


def _shortened(text: str, limit: int, key: str) -> safe.Content:
    if len(text) <= limit * 1.5:
        return text
    note = safe.muted(say(key, count=len(text) - limit), cls="lx-cut")
    return safe.join([text[: limit // 2], note, text[-limit // 2 :]])


def _visible(change: str) -> str:
    """A change made only of characters that draw nothing would look like no change."""
    if len(change) > CONTEXT or not all(unicodedata.category(c)[0] in "CZ" for c in change):
        return change
    signs = {" ": "␣", "\n": "↵\n", "\t": "⇥"}
    return "".join(signs.get(c, f"⟨U+{ord(c):04X}⟩") for c in change)
