"""Reads one Markdown file in the precedent-kr format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.front_matter import field, front_matter, normal, read_date

SUPREME_COURT = "대법원"

_SECTION = re.compile(r"\n## +(\S+)")
_OWN_NUMBER = re.compile(r"(?:(\d{2,4})[ -]?([가-힣]{1,4})[ -]?|,\s*)(\d{1,7})")
_CITED = re.compile(r"(?:선고,?|\.\s?자)\s*(\d{2,4})\s?([가-힣]{1,4})\s?(\d{1,7})")
_LISTED = re.compile(
    r"(?<![\d공집])(\d{2,4})\s?(?!선고|자|판결)([가-힣]{1,3})\s?(\d{1,7})((?:,\s*\d{1,7}\b(?!\.))*)"
)
_OVERRULED = re.compile(r"\((?:[^()]*,)?\s*(?:일부\s?)?(?:변경|폐기)\s*\)")


@dataclass(frozen=True)
class DecisionFile:
    numbers: tuple[str, ...]
    title: str
    court: str
    decided: date | None
    sections: dict[str, str]
    """By heading: 판시사항, 판결요지, 참조조문, 참조판례 and 판례내용."""
    text: str

    @property
    def holding(self) -> str:
        """The court's summary of what it held or, failing that, of what it was asked."""
        summaries = map(self.sections.get, ("판결요지", "결정요지", "판시사항"))
        return next(filter(None, summaries), "")

    def cited(self) -> Iterator[str]:
        yield from (_number(*parts) for parts in _CITED.findall(self.text))
        for match in _LISTED.finditer(self.sections.get("참조판례", "")):
            yield from _merged(match)

    def overruled(self) -> Iterator[str]:
        """The Supreme Court marks these (변경) or (폐기) in its list of decisions referred to."""
        if self.court != SUPREME_COURT or not self.decided:
            return
        for stretch in _OVERRULED.split(self.sections.get("참조판례", ""))[:-1]:
            if listed := list(_LISTED.finditer(re.sub(r"\([^()]*\)", "", stretch))):
                yield from _merged(listed[-1])


def read_decision(path: Path) -> DecisionFile:
    try:
        text = normal(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise SourceError(str(error)) from error
    fields = front_matter(text)
    numbers, prefix = [], None
    for year, code, serial in _OWN_NUMBER.findall(field(fields, "사건번호")):
        if prefix := (year, code) if year else prefix:
            numbers.append(_number(*prefix, serial))
    if not numbers:
        raise SourceError("its front matter has no case number, such as `사건번호: 2020므15896`")
    parts = _SECTION.split(text)
    return DecisionFile(
        numbers=tuple(numbers),
        title=field(fields, "사건명"),
        court=field(fields, "법원명"),
        decided=read_date(field(fields, "선고일자")),
        sections={name: body.strip() for name, body in zip(parts[1::2], parts[2::2], strict=True)},
        text=text,
    )


def usual_number(number: str) -> str:
    """Courts wrote the year with two digits until 1999, and some writers give all four."""
    return number[2:] if re.match(r"19\d\d\D", number) else number


def _number(year: str, code: str, serial: str) -> str:
    return usual_number(f"{int(year)}{code}{int(serial)}")


def _merged(match: re.Match[str]) -> Iterator[str]:
    """`2013다2559, 2566` is two numbers."""
    for serial in (match[3], *re.findall(r"\d+", match[4])):
        yield _number(match[1], match[2], serial)
