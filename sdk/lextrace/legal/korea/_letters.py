"""Compares quoted words with a provision's, ignoring what a careful writer may leave out."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import lru_cache

_NOTES = re.compile(
    r"<[^<>]{0,200}>|\[(?:전문개정|본조신설|제목개정)[^\]]*\]|[(（][一-鿿豈-﫿ㆍ·, ]+[)）]"
)
_PARENTHESIS = re.compile(r"\([^()]*\)")
_NUMBERING = re.compile(
    r"[①-⑳㉑-㉚]|(?<!\S)(?:\d{1,3}(?:의\d+)?|[가나다라마바사아자차카타파하])\.(?!\S)"
)
_PUNCTUATION = re.compile(r"(?!(?<=\d)\.\d)[\W_ㆍ]")
_OMISSION = re.compile(
    r"…+|⋯+|\.{2,}|·{3,}|[(\[](?:중략|생략|전략|후략|이하 생략)[)\]]|\[[^\[\]]*\]"
)


def letters(text: str) -> str:
    """The text without spacing, punctuation, numbering, Hanja glosses or amendment notes."""
    plain = _NUMBERING.sub("", _NOTES.sub("", unicodedata.normalize("NFC", text)))
    return _PUNCTUATION.sub("", plain).replace("제삼", "제3")


def is_quoted_from(quote: str, provision: str) -> bool:
    pieces = [letters(piece) for piece in _OMISSION.split(quote)]
    return any(_in_order(pieces, reading) for reading in _readings(provision))


def difference(quote: str, provision: str) -> tuple[tuple[str, str], ...]:
    """Word by word, against the sentence of the provision that is closest to the quote."""
    ours = quote.split()
    sentences = re.split(r"(?<=다\.)\s+|\n", _NUMBERING.sub("", _NOTES.sub("", provision)))
    span = max(1, len(re.findall(r"다\.\s+\S", quote)) + 1)
    pairs = _pairs(letters(quote))
    candidates = (" ".join(sentences[index : index + span]) for index in range(len(sentences)))
    theirs = max(candidates, key=lambda text: _overlap(pairs, _pairs(letters(text)))).split()
    matcher = SequenceMatcher(None, [*map(letters, ours)], [*map(letters, theirs)], autojunk=False)
    runs = []
    for operation, start, end, their_start, their_end in matcher.get_opcodes():
        runs.append(("same" if operation == "equal" else "quoted", " ".join(ours[start:end])))
        if operation != "equal":
            runs.append(("statute", " ".join(theirs[their_start:their_end])))
    return tuple(run for run in runs if run[1])


def likeness(part: str, whole: str) -> float:
    """The share of the shorter text's pairs of letters that the other has too."""
    ours, theirs = _pairs(letters(part)), _pairs(letters(whole))
    return len(ours & theirs) / (min(len(ours), len(theirs)) or 1)


@lru_cache(256)
def _readings(provision: str) -> tuple[str, str]:
    abridged = _PARENTHESIS.sub("", _PARENTHESIS.sub("", provision))
    return letters(provision), letters(abridged)


def _in_order(pieces: list[str], text: str) -> bool:
    position = 0
    for piece in pieces:
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _pairs(text: str) -> set[str]:
    return {text[index : index + 2] for index in range(len(text) - 1)}


def _overlap(ours: set[str], theirs: set[str]) -> float:
    return len(ours & theirs) / (len(ours | theirs) or 1)
