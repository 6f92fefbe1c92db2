"""Reads law.go.kr's lists and documents."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any

from lextrace.legal._provisions import Article, Law
from lextrace.legal._sources import Decision
from lextrace.legal.korea._extraction.cases import case_citations
from lextrace.legal.korea._extraction.numbers import circled_number
from lextrace.legal.korea._library.front_matter import read_date

Record = Mapping[str, Any]

_TITLE_LINE = re.compile(r"제\d+조(?:의\d+)?\s*(?:\((?:[^()]|\([^()]*\))*\))?")


@dataclass(frozen=True)
class Version:
    """One row of a law's history."""

    name: str
    law_id: str
    serial: str
    effective: date
    promulgated: str
    superseded: bool
    repeal: bool


def records(value: object) -> list[Record]:
    """One result is an object and several are a list, at every level."""
    return [row for row in (value if isinstance(value, list) else [value]) if isinstance(row, dict)]


def text(value: object) -> str:
    lines, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            waiting.append(item.get("content"))
        elif isinstance(item, list):
            waiting += reversed(item or [None])
        else:
            lines.append("" if item is None else str(item).strip())
    return "\n".join(lines).encode(errors="replace").decode()  # JSON can hold half a character.


def versions(rows: list[Record]) -> list[Version]:
    return [
        Version(
            name=text(row.get("법령명한글")),
            law_id=text(row.get("법령ID")),
            serial=text(row.get("법령일련번호")),
            effective=effective,
            promulgated=text(row.get("공포일자")),
            superseded=text(row.get("현행연혁코드")) == "연혁",
            repeal=text(row.get("제개정구분명")).endswith("폐지"),
        )
        for row in rows
        if (effective := read_date(text(row.get("시행일자"))))
    ]


def law(document: Record, version: Version) -> Law:
    facts = next(iter(records(document.get("기본정보"))), {})
    articles: dict[str, Article] = {}
    for part in records(document.get("조문")):
        for unit in records(part.get("조문단위")):
            if text(unit.get("조문여부")) == "전문":  # A chapter heading.
                continue
            branch = text(unit.get("조문가지번호")).lstrip("0")
            number = text(unit.get("조문번호")).lstrip("0") + (f"의{branch}" if branch else "")
            lines = (line.strip() for piece in _pieces(unit) for line in piece.splitlines())
            title = text(unit.get("조문제목")) or None
            articles.setdefault(number, Article(title, "\n".join(filter(None, lines))))
    return Law(
        name=text(facts.get("법령명_한글")) or version.name,
        source=f"law.go.kr MST {version.serial}",
        effective=read_date(text(facts.get("시행일자"))) or version.effective,
        articles=articles,
    )


def decision(rows: list[Record], number: str) -> Decision | None:
    """The search matches prefixes, and one row may hold several numbers."""
    for row in rows:
        held = case_citations(f"선고 {text(row.get('사건번호'))} 판결")
        if any(case.number == number for case in held):
            serial = text(row.get("판례일련번호") or row.get("헌재결정례일련번호"))
            decided = read_date(text(row.get("선고일자") or row.get("종국일자")))
            court = text(row.get("법원명"))
            return Decision(f"law.go.kr ID {serial}", text(row.get("사건명")), decided, court)
    return None


def _pieces(unit: Record) -> Iterator[str]:
    opening = text(unit.get("조문내용"))
    title_line = _TITLE_LINE.match(opening)
    yield opening[title_line.end() :] if title_line else opening
    for paragraph in records(unit.get("항")):
        words, mark = text(paragraph.get("항내용")), text(paragraph.get("항번호"))
        yield f"{mark} {words}" if circled_number(mark) and not words.startswith(mark) else words
        for item in records(paragraph.get("호")):
            yield _numbered_item(item)
            yield from (text(part.get("목내용")) for part in records(item.get("목")))


def _numbered_item(item: Record) -> str:
    words, number = text(item.get("호내용")), text(item.get("호번호")).rstrip(".")
    if not number or words.startswith(number):
        return words
    branch = text(item.get("호가지번호"))
    return f"{number}의{branch}. {words}" if branch else f"{number}. {words}"
