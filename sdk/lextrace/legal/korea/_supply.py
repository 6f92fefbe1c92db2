"""Whether a tool's result, a retrieved document or a prompt supplied what an answer cites."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from lextrace.legal._citations import CaseCitation, Citation, StatuteCitation
from lextrace.legal._jurisdictions import extract
from lextrace.legal._names import LawNames, name_key
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._payloads import parsed

_LAW_FIELD = re.compile(r"법령명?(?:한글)?|법률명|법명|(?:law|statute|act)(?:name|title)?")
_LABEL_FIELDS = ("제목", "name", "title", "source", "query")
_ARTICLE_FIELD = re.compile(r"조문?(?:번호)?|조항|jo|(?:article|art)s?(?:no|num|number)?")
_ARTICLE_VALUE = re.compile(r"\s*제?\s?(\d{1,4})\s?조?(?:\s?[의-]\s?(\d{1,2}))?(?!\d)")
_HEADING = re.compile(
    r"^[ \t#*>-]{0,12}(?P<number>제\s?(\d{1,4})조(?:의(\d{1,2}))?)"
    r"(?=\s?[(（\[①]|\**[ \t]*$|\s(?!제\d|및)[가-힣])",
    re.MULTILINE,
)
_MISS = re.compile(
    r"찾을\s?수\s?없[습음]|찾지\s?못했|존재하지\s?않(?:습|음|는\s?조)|일치하는.{0,20}없|(?:결과|조문|판례|법령|조항)[이가은는]\s?없습"
    r"|결과\s?없음|실패(?:하였|했)|조회\s?실패|오류가\s?발생|미신청|^\W*(?:error|오류)|not[\s_]?found"
    r"|no\s(?:such|results?|match)|timed\sout|does not exist",
    re.IGNORECASE,
)
# Addenda and amending clauses reuse article numbers, and a search's reply repeats its query.
_NOT_CONTENT = ("부칙", "개정문", "제개정이유", "별표", "query", "키워드")
_DEEPEST = 40
_LONGEST_REFUSAL = 200
_LONGEST_USUAL = 200
_PROSE = re.compile(r"[가-힣](?:다|함|음|니다)(?:[.\s]|$)")


@dataclass
class _Contents:
    ignored: tuple[str, ...] = ()
    articles: set[tuple[str | None, str]] = field(default_factory=set)
    """Each with its law's key, or None where nothing names the law."""
    cases: set[str] = field(default_factory=set)
    prose: bool = False
    numbered: bool = False
    """It says which article it is, by a heading or a field."""
    failed: bool = False


class Supply:
    """One result, in prose, JSON or XML, with the arguments of the call that returned it.

    An article supplies its paragraphs and items. An error or a "not found" supplies nothing.

    >>> result = Supply("제750조(불법행위의 내용) 고의 또는 과실로 …", {"law": "민법"})
    >>> result.supplies(StatuteCitation("민법", "750"))
    True
    """

    def __init__(self, text: object, arguments: object = None, names: LawNames | None = None):
        self._result = text
        self._arguments = arguments
        self._reader = _Reader(names or COMMON_LAWS)

    def supplies(self, citation: Citation) -> bool:
        if isinstance(citation, CaseCitation):
            return citation.number in self._contents.cases
        laws = (self._reader.key(citation.law), None)
        return any((law, citation.article) in self._contents.articles for law in laws)

    @cached_property
    def _contents(self) -> _Contents:
        usual = isinstance(self._arguments, str) and len(self._arguments) <= _LONGEST_USUAL
        asked, law = (_usual_request if usual else _request)(self._arguments, self._reader.names)
        found = _Contents(ignored=_NOT_CONTENT)
        self._reader.read(self._result, law, found, 0)
        # Text that carries no number of its own is taken to be what was asked for.
        if found.prose and not (found.failed or found.numbered):
            found.articles |= {(law, article) for law, article in asked.articles if law}
            found.cases = found.cases or asked.cases
        return found


def _request(arguments: object, names: LawNames) -> tuple[_Contents, str | None]:
    """What a call asked for, and the one law that it named."""
    reader, asked, arguments = _Reader(names), _Contents(), parsed(arguments)
    reader.read(arguments, None, asked, 0)
    laws = {law for law, _ in asked.articles if law}
    law = reader.law_of(_fields(arguments)) if isinstance(arguments, Mapping) else None
    return asked, law or (laws.pop() if len(laws) == 1 else None)


_usual_request = lru_cache(1024)(_request)  # The same articles, all day.


class _Reader:
    """Finds the articles and cases in a call's arguments or its result."""

    def __init__(self, names: LawNames) -> None:
        self.names = names

    def read(self, value: object, law: str | None, into: _Contents, depth: int) -> None:
        if depth > _DEEPEST:
            return
        value = parsed(value)
        if isinstance(value, Mapping):
            self._read_record(_fields(value), law, into, depth)
        elif isinstance(value, list | tuple):
            for member in value:
                self.read(member, law, into, depth + 1)
        elif isinstance(value, str):
            if _is_refusal(value):
                into.failed = True
            elif not value.isascii():
                self._read_prose(value, law, into)

    def _read_record(
        self, fields: dict[str, object], law: str | None, into: _Contents, depth: int
    ) -> None:
        if fields.get("조문여부") == "전문":  # A chapter heading, under the next article's number.
            return
        refusals = (v for v in fields.values() if isinstance(v, str) and _is_refusal(v))
        flagged = fields.get("error") or fields.get("iserror") or fields.get("found") is False
        if flagged or any(refusals):
            into.failed = True
            return
        law = self.law_of(fields) or law
        # A reply may echo the request beside an empty result.
        empty = any(
            fields.get(key, True) in (None, "", []) for key in ("text", "content", "result")
        )
        if not empty and (articles := _articles_of(fields)):
            into.articles |= {(law, article) for article in articles}
            into.numbered = True
        if "조문키" in fields or ("조문번호" in fields and "조문내용" in fields):
            return  # The rest is the article's text, and what that refers to is not supplied.
        for key, value in fields.items():
            if key not in into.ignored:
                self.read(value, law, into, depth + 1)

    def _read_prose(self, text: str, law: str | None, into: _Contents) -> None:
        into.prose = into.prose or bool(_PROSE.search(text))
        headings = {match.start("number"): match for match in _HEADING.finditer(text)}
        if headings:
            into.numbered = True
            law = self._known(text.lstrip().partition("\n")[0][:120]) or law
        named: list[tuple[int, str]] = []
        for citation in extract(text, self.names):
            if isinstance(citation, CaseCitation):
                into.cases.add(citation.number)
            elif self._is_reference(citation, text, bool(headings)):
                continue
            elif not (law and citation.start in headings):
                into.articles.add((self.key(citation.law), citation.article))
                into.numbered = into.numbered or citation.start < 8
                named.append((citation.start, self.key(citation.law)))
        starts = {start for start, _ in named}
        for start, match in headings.items():
            if start not in starts and (law or not named or start < named[0][0]):
                into.articles.add((law, _number(match[2], match[3])))

    @staticmethod
    def _is_reference(citation: StatuteCitation, text: str, in_statute: bool) -> bool:
        """An article that refers to another does not supply that one's text."""
        if not in_statute:
            return False
        line = text[max(0, citation.start - 14) : citation.start]
        opens_line = "\n" in line or citation.start < 14
        return not (opens_line and not line.rpartition("\n")[2].strip(" \t#*>-[]0123456789."))

    def law_of(self, fields: dict[str, object]) -> str | None:
        for key in ("기본정보", "metadata"):
            if isinstance(inner := fields.get(key), Mapping):
                fields = _fields(inner) | fields
        for key, value in fields.items():
            if isinstance(value, str) and _LAW_FIELD.fullmatch(key) and not value.isascii():
                return self.key(value)
        labels = (fields.get(key) for key in _LABEL_FIELDS)
        return next(filter(None, (self._known(v) for v in labels if isinstance(v, str))), None)

    def _known(self, label: str) -> str | None:
        name = self.names.official(label.strip("「」#*[]: "))
        return name and name_key(name)

    def key(self, name: str) -> str:
        return self._known(name) or name_key(name.strip("「」"))


def supplies(
    citation: Citation, text: object, arguments: object = None, names: LawNames | None = None
) -> bool:
    """Whether this result supplies the citation. To ask about several, keep a `Supply`."""
    return Supply(text, arguments, names).supplies(citation)


def _is_refusal(text: str) -> bool:
    return len(text) <= _LONGEST_REFUSAL and bool(_MISS.search(text))


def _fields(record: Mapping[object, object]) -> dict[str, object]:
    return {str(key).lower().replace("_", ""): value for key, value in record.items()}


def _articles_of(fields: dict[str, object]) -> list[str]:
    branch = fields.get("조문가지번호") or fields.get("branch")
    articles = []
    for key, values in fields.items():
        if not _ARTICLE_FIELD.fullmatch(key):
            continue
        for value in values if isinstance(values, list) else [values]:
            text = str(value) if isinstance(value, str | int) else ""
            if re.fullmatch(r"\d{6}", text):  # law.go.kr's JO.
                articles.append(_number(text[:4], text[4:]))
            elif match := _ARTICLE_VALUE.match(text):
                articles.append(_number(match[1], match[2] or str(branch)[:4]))
    return articles


def _number(main: str, branch: str | None) -> str:
    has_branch = branch and branch.isdecimal() and int(branch)
    return f"{int(main)}의{has_branch}" if has_branch else str(int(main))
