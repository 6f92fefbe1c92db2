"""Case numbers: a year, the code for the kind of case, and a serial number."""

from collections.abc import Iterator

from lextrace._compat import re
from lextrace.legal._citations import CaseCitation

_CODES = (
    "가[합단소]|다카|[나다라마그바머자차]|차전|카[합단기명공담확경허임정조불구소]?|타[경채기인배]"
    "|고[합단정약]|고약전|[노도로모오보코초]|초[기재적보]|[감전치보][고노도모오]|감로"
    "|구[합단]?|[누두루무부아]|드[합단]?|[르므브스으즈너]|[느즈][합단]|[허후흐히]|[추수우주]"
    "|[푸크트버서어]|회[합단확]|간회[합단]|하[합단면확기]|개[회확]|비[합단]|과|정[로모]"
    "|헌[가나다라마바사아]|[민형행][상공재항]"
)
_NUMBER = re.compile(
    r"(?P<year>\d\d(?:\d\d)?+)(?P<left>[ -]?)"
    rf"(?P<code>(?:준?재)?(?:{_CODES}))(?P<right>[ -]?)(?P<serial>\d{{1,7}}+)(?!\d)"
)
_QUANTITY = (
    r"[.,:]\d{3}(?!\d)\s?원|\.\s?\d|[%℃]|\s?(?:년|개월|월|시간|퍼센트|km|kg)"
    r"|[만억천원명개건회차분초일시세층번위배점조항쪽면평심]"
)
_COUNTS = re.compile(_QUANTITY)
_MERGED = re.compile(
    r"(?:\s?\([가-힣 ,]{1,12}\))?\s?[,·ㆍ]\s*+(?P<serial>\d{1,7}+)"
    rf"(?!\d|{_QUANTITY}|,\d{{3}},|\s?(?:준?재)?(?:{_CODES})\s?\d)"
)
_COURT_BEFORE = re.compile(r"법원|[고지행가]법|지원|재판소|헌재|대판|대결|선고|사건|판례|\.\s?자")
_COURT_AFTER = re.compile(r"\s?(?:등\s)?(?:판결|결정|전원|사건|판례|\((?:본소|반소|병합))")
_VEHICLE = re.compile(
    "차량|번호판|자동차|승용|승합|화물차|트럭|택시|버스|오토바이|차\\s?번호|차주|호 차"
)
_NEAR = 30


def case_citations(text: str) -> Iterator[CaseCitation]:
    for match in _NUMBER.finditer(text):
        if not _is_case(match):
            continue
        prefix = f"{int(match['year'])}{match['code']}"
        serial, end = int(match["serial"]), match.end()
        yield CaseCitation(f"{prefix}{serial}", match.start(), end)
        while merged := _MERGED.match(text, end):
            end = merged.end()
            if int(merged["serial"]) <= serial and not _COURT_AFTER.match(text, end):
                break
            yield CaseCitation(f"{prefix}{int(merged['serial'])}", merged.start("serial"), end)


def _is_case(match: re.Match[str]) -> bool:
    text, (start, end), year = match.string, match.span(), int(match["year"])
    # Years had two digits until 1999, and followed the Dangi calendar until 1961.
    if not (45 <= year <= 99 or 1945 <= year <= 2099 or 4278 <= year <= 4294):
        return False
    if text[start - 1 : start].isdigit() or _COUNTS.match(text, end):
        return False
    before = text[max(0, start - _NEAR) : start]
    if _COURT_AFTER.match(text, end):
        return True
    if year < 100 and len(match["code"]) == 1 and len(match["serial"]) == 4:  # Or a number plate.
        vehicle = _VEHICLE.search(text, max(0, start - _NEAR), end + _NEAR // 3)
        if vehicle and not _COURT_BEFORE.search(before):
            return False
    if " " in match["left"] + match["right"]:  # "2020도 300" may be a year and a particle.
        return len(match["code"]) > 1 or bool(_COURT_BEFORE.search(before))
    return True
