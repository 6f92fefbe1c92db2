"""Whether words given as a provision's own are in it."""

from lextrace.legal._jurisdictions import Inquiry, Provision
from lextrace.legal._verdicts import Aspect, Status, Verdict
from lextrace.legal.korea._letters import difference, is_quoted_from
from lextrace.legal.korea._marks import numbered


def check_quotations(verdict: Verdict, provision: Provision, inquiry: Inquiry) -> Verdict:
    citation, context = provision.citation, provision.context
    headed = f"{numbered(citation.article, '조')} {provision.article.title or ''}\n{context}"
    for quote in citation.quotes:
        if not is_quoted_from(quote, headed):
            diff = difference(quote, context)
            return verdict.after(Aspect.QUOTATION, Status.QUOTE_MISMATCH, quote=quote, diff=diff)
    return verdict.after(Aspect.QUOTATION) if citation.quotes else verdict
