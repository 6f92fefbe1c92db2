"""What a text says of a citation, so that a verdict can list what was left uncompared."""

from collections.abc import Iterator

from lextrace.legal._citations import Citation, StatuteCitation
from lextrace.legal._verdicts import Aspect
from lextrace.legal.korea._checks.case_claims import case_aspects
from lextrace.legal.korea._checks.figures import claimed
from lextrace.legal.korea._checks.titles import gloss


def claims(citation: Citation, text: str) -> Iterator[Aspect]:
    if isinstance(citation, StatuteCitation):
        if gloss(citation, text):
            yield Aspect.TITLE
        if citation.quotes or citation.loose_quotes:
            yield Aspect.QUOTATION
        if claimed(citation, text):
            yield Aspect.FIGURES
    else:
        yield from case_aspects(citation, text)
