"""One version of a law, whichever source it came from."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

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


@dataclass(frozen=True)
class Article:
    title: str | None
    body: str
    """Plain lines, in which `①` opens a paragraph and `1.` an item."""

    @property
    def deleted(self) -> bool:
        return bool(_DELETED.fullmatch(self.body)) and self.body.startswith("삭")

    @cached_property
    def paragraphs(self) -> Mapping[int | None, Passage]:
        """By number. What comes before any numbered paragraph is under None."""
        groups: dict[int | None, list[str]] = {}
        number = None
        for line in self.body.splitlines():
            late = _LATE_PARAGRAPH.match(line)
            number = int(late[1]) if late else circled_number(line[:1]) or number
            groups.setdefault(number, []).append(line)
        return {key: Passage("\n".join(lines), _items(lines)) for key, lines in groups.items()}


@dataclass(frozen=True)
class Law:
    name: str
    source: str
    effective: date | None
    articles: Mapping[str, Article]
    excerpt: bool = False
    """Only some of its articles are here."""
    roughly: date | None = None
    """Where `effective` is not known to the day, the start of its month or year."""


def _items(lines: Iterable[str]) -> dict[str, Passage]:
    groups: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if match := _ITEM.match(line):
            current = groups.setdefault(match[1], [])
        current.append(line)
    return {number: Passage("\n".join(group)) for number, group in groups.items()}
