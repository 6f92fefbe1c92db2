"""Whether a bare 제N항 or 제N호 belongs to a statute, or to a contract, a judgment or a table."""

import re

from lextrace.legal.korea._extraction.doubts import documents_near

_OTHER_BEFORE = re.compile(
    r"(?:법률|령|고시|훈령|예규|규칙|조례|조약|공고|(?<![가-힣])[갑을병증]|주문|취지|원인|이유|사실|목록|안건|의안"
    r"|특약|특약사항|계약서?|약관|합의서|각서|판결문?|청구항|청구범위|태풍|관보|판시|조치|포고|순번|연번|아래|압수물?"
    r"|일람표|공소장|조건|\d급|(?:별[표지첨]|서식)\s?[\d의]*\]?)"
    r"(?:\s?(?:상으로는|상의?|중|기재|의))?\s*$"
)
_OTHER_AFTER = re.compile(
    r"\s?(?:기재|발명|안건|의안|태풍|법정|진술|조건|범행|범죄|부동산|토지|건물"
    r"|에서\s(?:본|살펴|보는|인정|판단)|[과와]\s같[이은])"
)
_AS_PROVISION = re.compile(
    r"[*_]*(?:\s?(?:본문|단서|전단|후단))?"
    r"(?:[은는)(:]|에서|에\s?(?:따|의[하해한]|규정|해당)|에는|의\s?규정)"
)


def is_other_numbering(text: str, start: int, end: int) -> bool:
    return bool(
        _OTHER_BEFORE.search(text, max(0, start - 14), start) or _OTHER_AFTER.match(text, end)
    )


def reads_as_provision(text: str, start: int, end: int) -> bool:
    """It is spoken of as a rule, and no other numbered document is in sight."""
    return bool(_AS_PROVISION.match(text, end)) and not documents_near(text, start - 300, end + 30)
