"""What a text says of a citation, so that a verdict can list what was left uncompared."""

from collections.abc import Iterator

from lextrace.legal._citations import Citation, StatuteCitation
from lextrace.legal._verdicts import Aspect
from lextrace.legal.korea._checks.case_claims import case_aspects


def claims(citation: Citation, text: str) -> Iterator[Aspect]:
    if isinstance(citation, StatuteCitation):
        if citation.title:
            yield Aspect.TITLE
        if citation.quotes:
            yield Aspect.QUOTATION
    else:
        yield from case_aspects(citation, text)
