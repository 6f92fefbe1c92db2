"""Which version is meant by `구 형법(2016. 1. 6. 법률 제13719호로 개정되기 전의 것)`."""

import re
from bisect import bisect_right
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from lextrace.legal._citations import StatuteCitation
from lextrace.legal._jurisdictions import Inquiry
from lextrace.legal._names import name_key
from lextrace.legal.korea._library.front_matter import read_date
from lextrace.legal.korea._library.history import LawHistory, Version

_AMENDMENT = re.compile(
    r"(?P<day>\d{4}\s?[.년]\s?\d\d?\s?[.월]\s?\d\d?)\s?[.일]?\s?자?\s?"
    r"(?:[가-힣]{0,14}\s?제?\s?(?P<number>\d{1,6})\s?호)?\s?(?:로|에)?\s?(?:(?:일부|전부|전문|타법)\s?)?"
    r"(?:(?P<before>(?:개정|폐지|삭제)\s?(?:되기)?\s?이?전)|개정된\s?것)"
)
_REST_OF_NOTE = re.compile(r"[^()]{0,80}\)")
_LISTED = re.compile(
    r"(?:[\s\d,·ㆍ~제조항호의및와과]|내지|부터|까지|본문|단서|전단|후단|\(?[가-하]\)?목|같은\s?[법조항])*"
)
_ALIAS = re.compile(r"이하\s?(?:[‘'\"“「]?\s?(?P<alias>[^’'\"”」()]{1,40}?)[’'\"”」]|같다)")
_NEAR = 200


class Note(NamedTuple):
    start: int
    end: int
    promulgated: date
    number: int
    before: bool
    """It means the version that this amendment replaced, not the one that it made."""
    alias: str | None
    """The name that the text gives this version from here on; empty for `이하 같다`."""


class NamedVersion(NamedTuple):
    version: Version
    exact: bool
    """The history has the very amendment that the text names beside this citation."""


def named_version(
    history: LawHistory, citation: StatuteCitation, inquiry: Inquiry
) -> NamedVersion | None:
    """None if the text does not say which version it means, or the history does not reach it."""
    if not (note := _note_of(citation, inquiry)):
        return None
    same_day = [v for v in history.versions if v.promulgated == note.promulgated]
    made = next((v for v in same_day if v.number == note.number or not note.number), None)
    # Writers go on using a short name such as `구 형법` for versions other than the one defined.
    is_own = note.start >= citation.start or citation.start - note.end < _NEAR
    if not note.before:
        return NamedVersion(made, is_own) if made and made.live else None
    replaced = history.before(note.promulgated, made.number if made else note.number)
    return NamedVersion(replaced, is_own and made is not None) if replaced else None


def _note_of(citation: StatuteCitation, inquiry: Inquiry) -> Note | None:
    text, notes = inquiry.text, _notes(inquiry.text)
    earlier = notes[: bisect_right(notes, citation.end + 3, key=lambda note: note.start)][-40:]
    if earlier and earlier[-1].start >= citation.start:
        return earlier[-1]
    own = [note for note in earlier if _follows_name(note, citation.law, inquiry)]
    if not own:
        return None
    if citation.start - own[-1].end < _NEAR and _LISTED.fullmatch(
        text, own[-1].end, citation.start
    ):
        return own[-1]
    written = name_key(text[max(0, citation.start - 3) : citation.end])
    aliased = [note for note in own if note.alias and name_key(note.alias) in written]
    meant = aliased or [note for note in own if note.alias == ""]
    others = {note[2:5] for note in (aliased or own)}
    return meant[0] if meant and len(others) == 1 else None


def _follows_name(note: Note, law: str, inquiry: Inquiry) -> bool:
    before = inquiry.text[max(0, note.start - 100) : note.start].rstrip(" 」』*")
    last_word = re.split(r"[\s「『(]", before)[-1]
    return (
        name_key(before).endswith(name_key(law)) or inquiry.source.names.official(last_word) == law
    )


@lru_cache(4)
def _notes(text: str) -> list[Note]:
    notes: dict[int, Note] = {}
    for match in _AMENDMENT.finditer(text):
        start = text.rfind("(", max(0, match.start() - 120), match.start())
        rest, day = _REST_OF_NOTE.match(text, match.end()), read_date(match["day"])
        if start >= 0 and rest and day and ")" not in text[start : match.start()]:
            alias = _ALIAS.search(rest[0])
            number, before = int(match["number"] or 0), bool(match["before"])
            name = (alias["alias"] or "") if alias else None
            notes[start] = Note(start, rest.end(), day, number, before, name)
    return list(notes.values())
