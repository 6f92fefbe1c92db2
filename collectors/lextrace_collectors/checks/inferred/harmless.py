"""Tells a change in what a message says from the ways in which histories are routinely edited."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import orjson
from rapidfuzz.distance import Postfix, Prefix

from lextrace_collectors.checks.placeholders import CUT, PLACEHOLDER
from lextrace_collectors.checks.statement.grammar import negations
from lextrace_collectors.model.pseudonyms import PSEUDONYM

# A text that keeps less of the original is a summary or a replacement: of its words, wherever
# they stand, or of its characters, around one edit.
_KEPT, _KEPT_BY_AN_EDIT = 0.6, 0.5
# In a longer text, common words alone would make unrelated texts look alike.
_FEW_WORDS = 40
# An argument this short is a name or a number, which nobody trims or summarises.
_SHORT_VALUE = 40

# Everything but letters, digits, and the marks that belong to a number.
_LAYOUT = re.compile(r"(?<!\d)[.,]|[.,](?!\d)|-(?!\d)|[^\w.,%-]")
_STUMP = re.compile(r"(?:[\d+(][\d ()-]{0,17}|[A-Za-z\d._+-]{1,40}@?[A-Za-z\d-]*\.?)…?")
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_CUT_WORDS = re.compile(CUT, re.I)
_SUMMARY_WORDS = re.compile(r"summar|요약|이전 대화|지난 대화|conversation so far", re.I)
_BRACKETS = "[<【〈〔{"
_TAG = re.compile(rf"^.[A-Z][A-Z\d_ ]+.$|(?i:{CUT})")
_SPEAKER = re.compile(r"(?:\[[\w .-]{1,40}\](?: said)?:?|[\w.-]{1,40}(?: said)?:)?")
# Agents that call tools in plain text write the call and its result after the reply.
_ACTION = re.compile(r"(?:Calling tools|Called Tool|Observation):")
_MARKUP = re.compile(r"<name>[^<]{0,80}</name>|</?[\w-]{1,40}(?: [^<>]{0,200})?/?>")


def meaning_changed(before: str, after: str, role: str, *, reframed: bool) -> bool:
    """Whether `after` is still recognisably `before`, with words added or changed.

    `reframed` says that it was sent under other instructions, so to another agent.
    """
    values = _json(before), _json(after)
    if values[0] is not None and values[1] is not None:
        if _is_part_of(values[1], values[0]):
            return False
        before, after = (orjson.dumps(value).decode() for value in values)
    before, after = (unicodedata.normalize("NFC", text) for text in (before, after))
    old, new = _bare(before), _bare(after)
    if new in old:  # A text that was trimmed, unless "안 갚았다" became "갚았다".
        head = before[: -len(after)].split() if before.endswith(after) else []
        return bool(after and negations([word.casefold() for word in head[-1:] if word.isalpha()]))
    if _is_masked(before, after) or _is_masked(after, before):
        return False
    if _is_cut_inside_secret(before, after) or _is_cut_inside_secret(after, before):
        return False
    if old and old in new:
        return _is_addition(before, after, reframed=reframed)
    if _says(_SUMMARY_WORDS, after, before) or _says(_CUT_WORDS, after, before):
        return False
    if len(_WORD.findall(before[:40])) == 1 == len(_WORD.findall(after[:40])) and len(old) < 12:
        return len(new) < 12
    if len(new) < _KEPT_BY_AN_EDIT * len(old) or (role != "user" and _is_excerpt(before, after)):
        return False
    if _common_ends(old, new) >= _KEPT_BY_AN_EDIT * len(old):
        return True
    # A tool's result is known by its id, however little of it is left.
    return (role == "tool" and len(new) >= len(old)) or _share_kept(before, after) >= _KEPT


def arguments_changed(before: str, after: str) -> bool:
    """Whether a tool call's value differs. Repairs, defaults and dropped keys are routine."""
    old, new = _json(before), _json(after)
    return isinstance(old, dict) and isinstance(new, dict) and _value_changed(old, new)


def _value_changed(old: Any, new: Any) -> bool:
    if isinstance(old, str) and isinstance(new, str) and len(old) > _SHORT_VALUE:
        return old != new and meaning_changed(old, new, "tool", reframed=False)
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_value_changed(old[key], new[key]) for key in old.keys() & new.keys())
    if old is None or new is None or _is_part_of(new, old):
        return False
    texts = [
        value if isinstance(value, str) else orjson.dumps(value).decode() for value in (old, new)
    ]
    return _bare(texts[0]) != _bare(texts[1]) and not _is_masked(*texts)


def _json(text: str) -> Any:
    if not text.startswith(("{", "[")):
        return None
    try:
        value = orjson.loads(text)
        orjson.dumps(value)  # It writes less deep than it reads.
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return value


def _is_part_of(part: Any, whole: Any) -> bool:
    """Whether a JSON value is another with keys, or the end of a list, left out."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_part_of(held, whole[key]) for key, held in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) <= len(whole) and all(map(_is_part_of, part, whole))
    return bool(part == whole)


def _bare(text: str) -> str:
    return _LAYOUT.sub("", unicodedata.normalize("NFKC", text)).casefold()


def _says(words: re.Pattern[str], text: str, original: str) -> bool:
    return len(words.findall(text)) > len(words.findall(original))


def _is_masked(whole: str, masked: str) -> bool:
    """Whether `masked` is `whole` with placeholders where something was taken out."""
    own, marks = (Counter(PLACEHOLDER.findall(text)) for text in (whole, masked))
    # "[제750조]" turned into "[제75조]" is an edit between brackets, not a tag put in.
    edited = {mark[0] for mark in own - marks if mark[0] in _BRACKETS}
    added = {mark for mark in marks - own if mark[0] not in edited or _TAG.search(mark)}
    if not added:
        return False
    marked = PLACEHOLDER.sub(lambda mark: "\0" if mark[0] in added else mark[0], masked)
    pieces, original = [_bare(piece) for piece in marked.split("\0")], _bare(whole)
    return sum(map(len, pieces)) < len(original) and _in_order(pieces, original)


def _is_cut_inside_secret(whole: str, cut: str) -> bool:
    """A value that a limit cut short is not redacted, so it differs from its own pseudonym."""
    at = Prefix.similarity(whole, cut)
    return bool(PSEUDONYM.match(whole, at) and _STUMP.fullmatch(cut, at))


def _is_excerpt(before: str, after: str) -> bool:
    return _in_order([_bare(sentence) for sentence in _SENTENCE_END.split(after)], _bare(before))


def _in_order(pieces: Sequence[str], text: str) -> bool:
    at = 0
    for piece in pieces:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return True


def _is_addition(before: str, after: str, *, reframed: bool) -> bool:
    """Whether the text around an intact message says something, rather than framing it."""
    head, found, tail = after.partition(before)
    if not found:
        return not _says(_CUT_WORDS, after, before) and not _CUT_WORDS.search(before[-80:])
    if _is_limit(len(before)) and not head and (before[-1] + tail[:1]).isalnum():
        return False
    head, tail = (_MARKUP.sub("", part).strip() for part in (head, tail))
    if _bare(head) and not _SPEAKER.fullmatch(head):
        return not reframed and not _SUMMARY_WORDS.search(head)
    if _ACTION.match(tail):
        return False
    return bool(_bare(tail)) and not (len(tail) < 40 and _CUT_WORDS.search(tail))


def _is_limit(length: int) -> bool:
    """A text of a round length that stops inside a word was cut when it was first recorded."""
    return length % 50 == 0 or length % 64 == 0


def _common_ends(old: str, new: str) -> int:
    head = Prefix.similarity(old, new)
    return head + Postfix.similarity(old[head:], new[head:])


def _share_kept(before: str, after: str) -> float:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if len(old) > _FEW_WORDS:
        return _overlap(list(pairwise(old)), list(pairwise(new)))
    if len(old) > 3:
        return _overlap(old, new)
    # One word is much of a short message, and some scripts put no spaces between words.
    return max(
        _overlap(old, new) + 1 / 3 * bool(set(old) & set(new)),
        _overlap(_bare(before), _bare(after)),
    )


def _overlap(old: Sequence[object], new: Sequence[object]) -> float:
    return (Counter(old) & Counter(new)).total() / max(len(old), 1)
