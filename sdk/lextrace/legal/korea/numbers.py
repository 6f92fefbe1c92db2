"""The numbers of one mention: 제3조의2(제목) 제1항 제2호."""

import re
from typing import NamedTuple

_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳㉑㉒㉓㉔㉕㉖㉗㉘㉙㉚"
# In "제766조의 3년" the 의 is a possessive, and in "제3조의2항" the 2 is a paragraph.
_BRANCH = (
    r"(?:\s?의\s?(?P<branch>\d{1,2}+)"
    r"(?![\d%항호년월일개배명회차주분억만천인할세심대단종번]|가지|시간|퍼센트|[.,]\d{3}|\.\d))?"
)
_UNIT = re.compile(
    r"(?P<formal>제\s?)?(?<![\d.])(?P<number>\d{1,4}+)(?:의(?P<early>\d{1,2}))?"
    rf"(?:\s?(?P<unit>[조항호]){_BRANCH}"
    r"|(?=(?:\s?(?:[,·ㆍ~]|내지|및)\s?제?\d{1,3}+){1,8}(?P<shared>[조항호])))"
    r"|§§?\s?(?P<section>\d{1,4}+)(?:[의-](?P<late>\d{1,2}))?"
    rf"|제?(?P<circled>[{_CIRCLED}])항?"
)
_OTHER_WORD = {
    "조": re.compile(r"[합사정직치각선건립]"),
    "항": re.compile(r"[공만구목소고]"),
    "호": re.compile(r"\s?(?:증(?![가-힣]{2})|증[의은을과에]|서식)|[선점실기차봉관]"),
}
_TITLE = re.compile(
    r"[*_]*\s?[(（\[【]((?:[^()（）\[\]【】\n]|[(（][^()（）\n]{1,20}[)）]){1,60})[)）\]】]"
)
_NOT_A_TITLE = re.compile(r"\d\s?[조항호.]|이하|별[표지첨]|^.$")
_WITHIN = re.compile(r"[ \t\u00a0*_]*+(?:(?:본문|단서|전단|후단|의|중)[ \t]*+)?")


class Unit(NamedTuple):
    kind: str
    number: str
    formal: bool
    """Written with 제 or §, which an amount or a flat's number never is."""
    end: int


class Mention(NamedTuple):
    article: str | None
    paragraph: int | None
    item: str | None
    title: str | None
    formal: bool
    end: int
    after: int
    """The end, past a closing title."""


def read_mention(text: str, start: int) -> Mention | None:
    unit = first = _read_unit(text, start)
    if not first:
        return None
    numbers: dict[str, str] = {}
    title, end, after = None, start, start
    while unit:
        numbers[unit.kind] = unit.number
        end = after = unit.end
        note = _TITLE.match(text, end)
        if note and not _NOT_A_TITLE.search(note[1]):
            title, after = title or note[1].strip(), note.end()
        gap = _WITHIN.match(text, after)
        following = gap.end() if gap else after
        deeper = _read_unit(text, following)
        if deeper and "조항호".index(deeper.kind) <= "조항호".index(unit.kind):
            break
        unit = None if _opens_a_list(text, following) else deeper
    paragraph = int(numbers["항"].partition("의")[0]) if "항" in numbers else None
    return Mention(numbers.get("조"), paragraph, numbers.get("호"), title, first.formal, end, after)


def circled_number(mark: str) -> int | None:
    return _CIRCLED.index(mark) + 1 if len(mark) == 1 and mark in _CIRCLED else None


def _read_unit(text: str, start: int) -> Unit | None:
    match = _UNIT.match(text, start)
    if not match:
        return None
    if match["circled"]:
        return Unit("항", str(circled_number(match["circled"])), match[0][0] == "제", match.end())
    kind = match["unit"] or match["shared"] or "조"
    if match["unit"] and not match["branch"] and _OTHER_WORD[kind].match(text, match.end()):
        return None
    number = str(int(match["number"] or match["section"]))
    if branch := match["branch"] or match["early"] or match["late"]:
        number += f"의{int(branch)}"
    return Unit(kind, number, bool(match["formal"] or match["section"]), match.end())


def _opens_a_list(text: str, position: int) -> bool:
    """In "제750조의 ① 고의, ② 위법성" the writer is counting."""
    if not text.startswith(" ① ", position - 1):
        return False
    return "②" in text[position : position + 80].partition("\n")[0]
