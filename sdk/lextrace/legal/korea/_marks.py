"""How Korean law numbers and marks its parts: 제3조의2, ①, `1.` and 삭제."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from lextrace.legal._citations import StatuteCitation
from lextrace.legal._jurisdictions import Located
from lextrace.legal._provisions import Article
from lextrace.legal._verdicts import Status
from lextrace.legal.korea._extraction.numbers import circled_number

_DELETED = re.compile(r"(?:[①-⑳㉑-㉚]|\d+(?:의\d+)?\.)?\s*삭\s?제\s*(?:[<〈(\[][^\n]*)?")
_ITEM = re.compile(r"(\d{1,3}(?:의\d+)?)\.(?!\s?\d+\.)")
_LATE_PARAGRAPH = re.compile(r"<(\d\d)>")  # law.go.kr runs out of circled numbers.


@dataclass(frozen=True)
class Passage:
    """A paragraph or an item, with all that it contains."""

    text: str
    items: Mapping[str, "Passage"] = field(default_factory=dict)

    @property
    def deleted(self) -> bool:
        return bool(_DELETED.fullmatch(self.text))


def numbered(number: str, unit: str) -> str:
    """`3의2` and `조` give `제3조의2`."""
    main, of, branch = number.partition("의")
    return f"제{main}{unit}{of}{branch}"


def label(citation: StatuteCitation) -> str:
    paragraph = "" if citation.paragraph is None else f" 제{citation.paragraph}항"
    item = "" if citation.item is None else f" {numbered(citation.item, '호')}"
    return f"{citation.law} {numbered(citation.article, '조')}{paragraph}{item}".lstrip()


def is_deleted(article: Article) -> bool:
    return article.body.startswith("삭") and bool(_DELETED.fullmatch(article.body))


@lru_cache(256)
def paragraphs(body: str) -> Mapping[int | None, Passage]:
    """An article's paragraphs by number. What comes before any numbered one is under None."""
    groups: dict[int | None, list[str]] = {}
    number = None
    for line in body.splitlines():
        late = _LATE_PARAGRAPH.match(line)
        number = int(late[1]) if late else circled_number(line[:1]) or number
        groups.setdefault(number, []).append(line)
    return {key: Passage("\n".join(lines), _items(lines)) for key, lines in groups.items()}


def locate(citation: StatuteCitation, article: Article) -> Located:
    if is_deleted(article):
        return Located(Status.DELETED, article.body)
    scope, by_number = Passage(article.body), paragraphs(article.body)
    parts = list(by_number.values())
    if citation.paragraph is not None:
        if citation.paragraph not in by_number:
            return Located(Status.NO_SUCH_PARAGRAPH, article.body)
        scope = by_number[citation.paragraph]
        parts = [scope]
        if scope.deleted:
            return Located(Status.DELETED, scope.text)
    if citation.item is None:
        return Located(Status.VERIFIED, scope.text, scope.text)
    # Writers leave out the paragraph when only one has items.
    items = [part.items[citation.item] for part in parts if citation.item in part.items]
    if not items:
        return Located(Status.NO_SUCH_ITEM, scope.text)
    item = next((item for item in items if not item.deleted), items[0])
    return Located(Status.DELETED if item.deleted else Status.VERIFIED, item.text, scope.text)


def _items(lines: Iterable[str]) -> dict[str, Passage]:
    groups: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if match := _ITEM.match(line):
            current = groups.setdefault(match[1], [])
        current.append(line)
    return {number: Passage("\n".join(group)) for number, group in groups.items()}
