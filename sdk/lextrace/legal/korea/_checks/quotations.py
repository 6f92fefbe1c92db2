"""Whether words given as a provision's own are in it."""

from lextrace.legal._jurisdictions import Inquiry, Provision
from lextrace.legal._verdicts import Aspect, Status, Verdict
from lextrace.legal.korea._checks.lists import fellows, provisions
from lextrace.legal.korea._letters import difference, is_abridged_from, is_quoted_from
from lextrace.legal.korea._marks import numbered


def check_quotations(verdict: Verdict, provision: Provision, inquiry: Inquiry) -> Verdict:
    citation = provision.citation
    if not (citation.quotes or citation.loose_quotes):
        return verdict
    others = provisions(fellows(citation, inquiry), inquiry)
    listed = sorted([provision, *(others or ())], key=lambda each: each.citation.start)
    headed = "\n".join(_headed(each, each.context) for each in listed)
    for quote in citation.quotes:
        if is_quoted_from(quote, headed):
            continue
        if others is None:  # The words may be those of the member that could not be read.
            return verdict
        context = "\n".join(each.context for each in listed)
        fault = Status.QUOTE_DOUBT if is_abridged_from(quote, context) else Status.QUOTE_MISMATCH
        return verdict.after(Aspect.QUOTATION, fault, quote=quote, diff=difference(quote, context))
    # A loose quotation proves nothing by differing. It stays on the list of what was not compared.
    whole = "\n".join(_headed(each, each.article.body) for each in listed)
    if all(is_quoted_from(quote, whole) for quote in citation.loose_quotes):
        return verdict.after(Aspect.QUOTATION)
    return verdict


def _headed(provision: Provision, text: str) -> str:
    return f"{numbered(provision.citation.article, '조')} {provision.article.title or ''}\n{text}"
