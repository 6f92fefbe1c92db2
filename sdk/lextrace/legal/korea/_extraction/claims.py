"""What a text says about a provision that it cites: its words, or that it was deleted.

Quotation marks also hold terms, paraphrases and what people said, so a quotation counts only
where the sentence presents it as the provision's own words.
"""

import re

_QUOTED = r"[*_]*[\"“](?P<quote>[^\s\"“”](?:[^\"“”]{0,1000}[^\s\"“”])?)[\"”][*_]*"
_AFTER = re.compile(rf"(?P<lead>[^\"“”]{{0,60}}?){_QUOTED}")
_BEFORE = re.compile(
    rf"{_QUOTED}(?:\.?\s?\(|\s?[—–-]\s?|(?:이?라)?고\s?(?:규정|정|명시)(?:한|하는|하고 있는)\s"
    r"|(?:이?라)?고\s?(?:규정|정|명시)[가-힣 ]{1,10}\.?\s?\()[*_]*$"
)
_PART = r"[*_\s]*+(?:\(?[가-하]\)?목\s?)?(?:본문|단서|전단|후단)?"
_INTRODUCES = re.compile(
    rf"{_PART}(?:[은는이가]|에서?는?|에\s?(?:따르면|의하면)|의\s?(?:내용|문언|조문|규정|원문)은"
    r"|[은는]\s?(?:다음과\s같[가-힣]+|이렇게)[가-힣 ]{0,20}\.?)?[*_,:：\s>—–-]*+"
)
_ENACTS = re.compile(
    r"\s?(?:이?라)?고\s?(?:[가-힣]{2,5}\s)?(?:규정|정[하합한해했함]|명시|명문|선언|되어|돼|적[고혀]|쓰여|정의)"
)
_PARAPHRASE = re.compile(
    r"\s?(?:이?라)?는\s?(?:취지|뜻|의미|말|원칙|법리|주장|식)|\s?(?:이?라)?고\s?(?:판시|판단|해석|주장|말"
    r"|통[지보]|요구|항변|답|이해|요약|볼|보[았는고]|할 수)|\s?(?:정도|식으로)"
)
_ANOTHER_SPEAKER = re.compile(
    r"[.?!\n|]|\d\s?[조항호]|계약|약관|정관|규칙|특약|판례|판결|법원|헌재|재판소|시행령|조례|지침|고시|법[은에도]"
    r"|\s[가-힣]+[은는이가][,\s]"
)
_CLAUSE = re.compile(r"(?:다|자|때|경우|것|행위|사람)(?:에는|[은는])?[.…]*$")
_REPEALED = re.compile(
    r"(?:(?!\d\s?조)[^.\n]|(?<=\d)\.){0,60}?"
    r"(?:(?:삭제|폐지)(?:되었|됐|된|되어|돼|됨|\))|효력을\s?(?:잃|상실))"
)


def quotes(text: str, start: int, end: int) -> tuple[str, ...]:
    """The words given as those of the provision cited at `text[start:end]`."""
    match = _AFTER.match(text, end)
    if match and _is_given_as_text(match):
        return (match["quote"],)
    nearby = text[max(0, start - 30) : start]
    if '"' in nearby or "”" in nearby:
        match = _BEFORE.search(text, max(0, start - 400), start)
        alone = not text.startswith((",", " 참조", " 등", " 및"), end)
        if (
            match
            and alone
            and len(match["quote"]) >= 15
            and match["quote"].rstrip(".")[-1:] == "다"
        ):
            return (match["quote"],)
    return ()


def notes_repeal(text: str, end: int) -> bool:
    nearby = text[end : end + 70]
    return any(word in nearby for word in ("삭제", "폐지", "효력을")) and bool(
        _REPEALED.match(nearby)
    )


def _is_given_as_text(match: re.Match[str]) -> bool:
    text, lead, quote = match.string, match["lead"], match["quote"]
    introduced = bool(lead.strip("*_")) and bool(_INTRODUCES.fullmatch(lead))
    if _ENACTS.match(text, match.end()):
        return len(quote) >= 6 and (introduced or not _ANOTHER_SPEAKER.search(lead))
    if not introduced or _PARAPHRASE.match(text, match.end()):
        return False
    return len(quote) >= 12 and bool(_CLAUSE.search(quote))
