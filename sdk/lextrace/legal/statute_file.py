"""Reads one Markdown file in the legalize-kr format."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from lextrace.legal.provisions import Article, Law
from lextrace.legal.sources import SourceError

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_ADDENDA = re.compile(r"^#+\s*부\s?칙", re.MULTILINE)
_HEADING = re.compile(r"^(?:#+|\*\*제\d+[항목관] )(.*)$", re.MULTILINE)
_ARTICLE = re.compile(r"\s*제(\d+)조(의\d+)?(?![가-힣])\s*(?:\((.*)\))?(.*)")
_MARKUP = re.compile(r"\*\*|\\(?=[.\[\]<>*_])")
_DATE = re.compile(r"(\d{4})\D{0,2}?(\d\d?)\D{0,2}?(\d\d?)\D?")


@dataclass(frozen=True)
class Header:
    name: str
    effective: date | None
    excerpt: bool
    repealed: bool


def read_header(text: str) -> Header:
    import yaml

    match = _FRONT_MATTER.match(unicodedata.normalize("NFC", text))
    try:
        fields = yaml.load(match[1], yaml.BaseLoader) if match else None
    except yaml.YAMLError as error:
        raise SourceError(f"its front matter is not YAML: {error}") from error
    if not isinstance(fields, dict) or not fields.get("제목"):
        raise SourceError("it has no front matter with a 제목")
    return Header(
        name=str(fields["제목"]),
        effective=read_date(str(fields.get("시행일자", ""))),
        excerpt=str(fields.get("발췌", "")).lower() not in ("", "false", "no"),
        repealed=fields.get("상태") == "폐지",
    )


def read_law(text: str, source: str) -> Law:
    header = read_header(text)
    main = _ADDENDA.split(unicodedata.normalize("NFC", text), maxsplit=1)[0]
    parts = _HEADING.split(main)
    articles: dict[str, Article] = {}
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        if (match := _ARTICLE.match(heading)) and match[1] != "0":  # 제0조 is a repeal stub.
            lines = _MARKUP.sub("", match[4] + body).splitlines()
            article = Article(match[3], "\n".join(filter(None, map(str.strip, lines))))
            articles.setdefault(match[1] + (match[2] or ""), article)
    return Law(header.name, source, header.effective, articles, header.excerpt)


def read_date(text: str) -> date | None:
    """`2026-01-02`, `2026. 1. 2.` or `20260102`."""
    text = text.strip()
    match = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text) or _DATE.fullmatch(text)
    try:
        return date(*map(int, match.groups())) if match else None
    except ValueError:
        return None
