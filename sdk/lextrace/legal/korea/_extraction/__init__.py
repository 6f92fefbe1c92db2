"""Citations as Korean courts, lawyers and models write them."""

import re

from lextrace.legal._citations import Citation
from lextrace.legal._names import LawNames
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._extraction.cases import case_citations
from lextrace.legal.korea._extraction.statutes import statute_citations

# A look-behind has one width, so each amount of Markdown after the number needs its own.
_NUMBERED = "|".join(
    rf"(?<=\d[*_`]{{{marks}}}{space}조)" for marks in range(4) for space in ("", r"\s")
)
_ARTICLE = re.compile(rf"조(?<=[\d\s*_`]조)(?:{_NUMBERED})")


def citations(text: str, names: LawNames | None) -> list[Citation]:
    if text.isascii():
        return []
    found: list[Citation] = [*case_citations(text)]
    if "§" in text or _ARTICLE.search(text):
        found += statute_citations(text, names or COMMON_LAWS)
    return found
