"""Citations as Korean courts, lawyers and models write them."""

import re

from lextrace.legal.citations import Citation
from lextrace.legal.korea.cases import case_citations
from lextrace.legal.korea.common_laws import COMMON_LAWS
from lextrace.legal.korea.statutes import statute_citations
from lextrace.legal.names import LawNames

_ARTICLE = re.compile(r"조(?:(?<=\d조)|(?<=\d\s조))")


def citations(text: str, names: LawNames | None) -> list[Citation]:
    if text.isascii():
        return []
    found: list[Citation] = [*case_citations(text)]
    if "§" in text or _ARTICLE.search(text):
        found += statute_citations(text, names or COMMON_LAWS)
    return found
