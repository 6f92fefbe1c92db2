"""Reads one Markdown file in the legalize-kr format."""

import logging
import re
import unicodedata
from dataclasses import dataclass
from datetime import date

from lextrace.legal._names import unbracketed
from lextrace.legal._provisions import Article, Law
from lextrace.legal._sources import SourceError

log = logging.getLogger(__name__)

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---", re.DOTALL)
_ADDENDA = re.compile(r"^ {0,3}#+[\s*]*부\s*칙", re.MULTILINE)
_HEADING = re.compile(r"^(?:#+| {1,3}#+(?=[ \t*]*제\s*\d)|\*\*제\d+[항목관] )(.*)$", re.MULTILINE)
_ARTICLE = re.compile(
    r"\s*제\s*(\d+)\s*조(?:\s*의\s*(\d+))?(?![가-힣])\s*"
    r"(?:[(（]((?:[^()（）]|[(（][^()（）]*[)）])*|.*)[)）])?(.*)"
)
_BARE_ARTICLE = re.compile(r"^(?:\*\*)?제\d+조(?:의\d+)? ?\(", re.MULTILINE)
_MARKUP = re.compile(r"\*\*|\\(?=[.\[\]<>*_])")
_DATE = re.compile(
    r"(\d{4})\D{0,2}(\d\d)\D{0,2}(\d\d)(?!\d)|(\d{4})\D{1,3}(\d\d?)\D{1,3}(\d\d?)(?!\d)"
    r"|(\d{4})(\d\d?)\D{1,2}(\d\d?)\D?$"
)
_MONTH = re.compile(r"([1-9]\d{3})\D{0,3}(1[0-2]|0?[1-9])?")
_NO = ("", "false", "no", "n", "off", "0", "아니오", "아니요")


@dataclass(frozen=True)
class Header:
    name: str
    effective: date | None
    excerpt: bool
    repealed: bool
    typed_date: str = ""


def read_header(text: str) -> Header:
    try:
        fields = _front_matter(_normal(text))
    except SourceError:  # In a value, `: ` is not YAML unless its space is a no-break one.
        fields = _front_matter(unicodedata.normalize("NFC", text))
    name, effective, excerpt = (
        str(fields.get(k, "")).strip() for k in ("제목", "시행일자", "발췌")
    )
    if not isinstance(fields["제목"], str):
        log.warning("A 제목 is not plain text, so it names no law: %.80s", name)
    return Header(
        name=unbracketed(name),
        effective=read_date(effective),
        excerpt=excerpt.lower() not in _NO,
        repealed=fields.get("상태") == "폐지",
        typed_date=effective,
    )


def read_law(text: str, source: str) -> Law:
    header = read_header(text)
    main = _ADDENDA.split(_normal(text), maxsplit=1)[0]
    parts = _HEADING.split(main)
    articles: dict[str, Article] = {}
    for heading, body in zip(parts[1::2], parts[2::2], strict=True):
        match = _ARTICLE.match(heading.replace("**", ""))
        if match and match[1] != "0":  # 제0조 is a repeal stub.
            lines = _MARKUP.sub("", match[4] + body).splitlines()
            article = Article(match[3], "\n".join(filter(None, map(str.strip, lines))))
            articles.setdefault("의".join(filter(None, match.group(1, 2))), article)
    if not articles and not any(map(_ARTICLE.match, parts[1::2])) and _BARE_ARTICLE.search(main):
        log.warning("%s: its articles have no headings; start each as `##### 제1조 (목적)`", source)
    roughly = None
    if not header.effective and re.search("[1-9]", typed := header.typed_date):
        log.warning("%s: its 시행일자 is %.40r; write it as 2026-01-31", source, typed)
        if month := _MONTH.match(typed):
            roughly = date(int(month[1]), int(month[2] or 1), 1)
    return Law(header.name, source, header.effective, articles, header.excerpt, roughly)


def read_date(text: str) -> date | None:
    """`2026-01-02`, `2026. 1. 2.` or `20260102`."""
    match = _DATE.match(text.strip())
    try:
        return date(*map(int, filter(None, match.groups()))) if match else None
    except ValueError:
        return None


def _front_matter(text: str) -> dict[str, object]:
    import yaml

    match = _FRONT_MATTER.match(text)
    try:
        fields = yaml.load(match[1], yaml.BaseLoader) if match else None
    except yaml.YAMLError as error:
        raise SourceError(f"its front matter is not YAML: {error}") from error
    except RecursionError:
        raise SourceError("its front matter is nested too deeply") from None
    if not isinstance(fields, dict) or not fields.get("제목"):
        raise SourceError("it has no front matter: start with the lines `---`, `제목: 민법`, `---`")
    return fields


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\xa0", " ")
