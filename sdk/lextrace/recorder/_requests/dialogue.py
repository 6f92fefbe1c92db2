"""Which field of a request is the question, and which field of a response is the answer.

The question is what a model was sent, and the answer is what a model wrote. Either may have been
changed on the way, so a near copy counts, and a field's name decides among several.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from heapq import nlargest, nsmallest
from itertools import takewhile

from lextrace.recorder._requests.bodies import Field
from lextrace.recorder._settings import CREDENTIAL_NAME

_QUESTION = frozenset(
    ("question", "query", "q", "prompt", "message", "msg", "utterance", "ask", "inquiry", "질문")
)
_SURELY_ANSWER = frozenset(("answer", "reply", "답변"))
_ANSWER = frozenset(("answer", "response", "reply", "output", "result", "final", "replace", "답변"))
_TEXT = frozenset(("text", "content", "message", "input", "delta", "token", "chunk", "data"))
_BACKGROUND = frozenset(
    ("history", "previous", "context", "system", "document", "contract", "attachment", "file")
)
_PERSONAL = frozenset(("name", "email", "phone", "address", "이름", "연락처", "주소"))
# What a response carries beside its answer, even if a model wrote it.
_BESIDE = re.compile(
    r"reasoning|thinking|thoughts?|debug|meta(data)?|sources?|citations?|references?|documents?"
    r"|context|deliberation|speaking|status|progress|steps?|history|suggest\w*|errors?|tools?"
    r"|draft|raw|intermediate"
)
_DISCLAIMER = frozenset(("disclaimer", "notice", "footer", "면책"))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[^\W\d_a-zA-Z]+")

_PIECE = 12  # Bytes: four Korean syllables, or two English words.
_SAMPLES = 48
_MOST_FIELDS = 64
_LONGEST_COMPARED = 500_000


class Corpus:
    """Texts to look for near copies in, whatever their white space."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = list(dict.fromkeys(texts))
        self._bytes = b"\0".join(map(_squeezed, self.texts))

    def share_of(self, text: str, piece: int = _PIECE) -> float:
        """How much of a text is found here, from 0 to 1."""
        data = _squeezed(text)
        if len(data) <= piece:
            return float(bool(data) and data in self._bytes)
        starts = range(0, len(data) - piece + 1, max(3, len(data) // _SAMPLES))
        return sum(data[at : at + piece] in self._bytes for at in starts) / len(starts)

    def quotes(self, text: str) -> bool:
        return _squeezed(text) in self._bytes

    def holds(self, text: str) -> bool:
        return self.share_of(text) >= 0.5


def find_question(fields: Sequence[Field], sent: Corpus, names: Collection[str]) -> str | None:
    if named := _named(fields, names):
        return named

    def was_sent(field: Field) -> bool:
        if _last_word(field) in _PERSONAL:
            return False
        if _question_likeness(field) > 1:
            is_short = len(field.text) < 20  # One changed word is then most of it.
            return sent.share_of(field.text, _PIECE // 2 if is_short else _PIECE) > 0
        return (is_prose(field.text) or _is_text(field)) and sent.holds(field.text)

    def rank(field: Field) -> tuple[bool, int, int, int]:
        is_latest = _BACKGROUND.isdisjoint(_words(field.path))
        return is_latest, _question_likeness(field), -len(field.path), len(field.text)

    found = [field for field in _candidates(fields) if was_sent(field)]
    if not found:
        return None
    best = max(found, key=rank)
    # Where a name repeats, the request holds earlier questions too, or a message has parts.
    alike = [field.text.strip() for field in found if field.path == best.path]
    return "\n".join(alike) if _is_text(best) else alike[-1]


def find_answer(
    fields: Sequence[Field], written: Corpus, names: Collection[str], *, unfinished: bool
) -> str | None:
    """`unfinished` says that a model was still writing, so its words are not all known."""
    if named := _named(fields, names):
        return named
    offered = [f for f in _candidates(fields) if not any(map(_is_beside, f.path))]
    replies = [text for text in written.texts if is_prose(text)][-_MOST_FIELDS:]

    def was_written(field: Field) -> bool:
        if not (is_prose(field.text) or _likeness(field)):
            return False
        return written.holds(field.text) or any(map(Corpus([field.text]).holds, replies))

    found = [field for field in offered if was_written(field)]
    # The app may have put words of its own in the model's place, such as a refusal.
    if not any(map(_likeness, found)):
        found = [
            f for f in offered if _last_word(f) in _SURELY_ANSWER and is_prose(f.text)
        ] or found
    if not found:
        found = [
            field
            for field in offered
            if is_prose(field.text)
            and (_likeness(field) == 2 or (unfinished and field.pieces and _likeness(field)))
        ]
    if not found:
        return None
    best = max(found, key=_answer_rank)
    if best.pieces:
        return _as_streamed(best, found, fields)
    # An answer with no name of its own is one in several parts, such as a conclusion and a basis.
    parts = [
        field.text
        for field in offered
        if (field in found and (field.path == best.path or not _likeness(best)))
        or (field.path == best.path and is_prose(field.text))
    ]
    whole = "\n\n".join(dict.fromkeys(parts))
    return "\n\n".join([whole, *(note.text for note in _disclaimers(fields, whole))])


def is_prose(text: str) -> bool:
    """As opposed to a name, a code or an id."""
    words = text.strip()
    return len(words) >= 8 and (" " in words or not words.isascii())


def _as_streamed(best: Field, found: Sequence[Field], fields: Sequence[Field]) -> str:
    """A last event may repeat the answer without the disclaimer that was streamed."""
    whole = next((f for f in found if f.pieces > 1 and best.text in f.text), best)
    notes = _disclaimers(fields, whole.text)
    return "".join(f.text for f in sorted([whole, *notes], key=lambda f: f.last_event))


def _disclaimers(fields: Sequence[Field], answer: str) -> list[Field]:
    return [
        field
        for field in fields
        if _words(field.path) & _DISCLAIMER and is_prose(field.text)
        if field.text.strip() not in answer
    ]


def _is_beside(name: str) -> bool:
    """`answer_with_citations` and `query_result` are answers, and `query` is the question."""
    words = set(takewhile(lambda word: word != "with", map(str.lower, _WORD.findall(name))))
    is_question = bool(words & {"question", "query"}) and not words & _ANSWER
    return is_question or any(map(_BESIDE.fullmatch, words))


def _question_likeness(field: Field) -> int:
    """4 if the field is named as the question, 1 if merely as text, and otherwise 0."""
    words = _words(field.path[-1:])
    if "user" in words and words - {"user"} <= _QUESTION | _TEXT and len(words) > 1:
        return 4
    if words == {"prompt"}:  # It may hold the instructions.
        return 3
    if words & _QUESTION and _last_word(field) in _QUESTION | _TEXT:  # Unlike `message_type`.
        return 4 if len(words) == 1 else 2
    return int(_is_text(field))


def _last_word(field: Field) -> str:
    words = _WORD.findall(field.path[-1]) if field.path else []
    return str(words[-1]).lower() if words else ""


def _answer_rank(field: Field) -> tuple[int, int, int]:
    """An answer that is sent again later in a stream replaces the earlier one."""
    likeness = _likeness(field)
    return likeness, field.last_event if likeness == 2 else 0, len(field.text)


def _likeness(field: Field) -> int:
    """2 if the field is named as an answer, 1 if merely as text, and otherwise 0."""
    if _words(field.path[-1:]) & _ANSWER:
        return 2
    if not _is_text(field):
        return 0
    return 2 if _words(field.path[:-1]) & _ANSWER else 1


def _is_text(field: Field) -> bool:
    return not field.path or field.path[-1].lower() in _TEXT


def _named(fields: Sequence[Field], names: Collection[str]) -> str | None:
    """The first of the user's own names that the body has, such as `text` or `data.text`."""
    for name in names:
        texts = [f.text for f in fields if f".{'.'.join(f.path)}".endswith(f".{name}")]
        if any(texts):
            return "\n".join(texts)
    return None


def _candidates(fields: Sequence[Field]) -> list[Field]:
    """The outermost and the longest, in their order. In a stream, `token` names a piece of text."""
    usable = [
        field
        for field in fields
        if field.text.strip()
        and (field.pieces > 1 or not any(map(CREDENTIAL_NAME.search, field.path[-1:])))
    ]
    kept = {
        *nsmallest(_MOST_FIELDS, usable, key=lambda field: len(field.path)),
        *nlargest(_MOST_FIELDS, usable, key=lambda field: len(field.text)),
    }
    return [field for field in dict.fromkeys(usable) if field in kept]


def _words(path: Sequence[str]) -> set[str]:
    return {word.lower() for name in path for word in _WORD.findall(name)}


def _squeezed(text: str) -> bytes:
    return "".join(text[:_LONGEST_COMPARED].split()).encode(errors="replace")
