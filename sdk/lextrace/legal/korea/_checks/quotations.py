"""Whether words given as a provision's own are in it."""

import re

from lextrace.legal._jurisdictions import Inquiry, Provision
from lextrace.legal._verdicts import Aspect, Status, Verdict
from lextrace.legal.korea._checks.lists import fellows, provisions
from lextrace.legal.korea._extraction.layout import layout
from lextrace.legal.korea._letters import (
    difference,
    is_abridged_from,
    is_quoted_from,
    is_summary_of,
    letters,
    share,
)
from lextrace.legal.korea._marks import numbered

_SAME_LINE = 0.8
_ITEMS_PLACE = re.compile(
    r"다음 각 ?호의 (?:어느 하나|1)?(?:에 해당하는 )?(?:행위|경우|사람|자|때|사항)"
)
_ITEM_NUMBER = re.compile(r"\A\S+\s")


def check_quotations(verdict: Verdict, provision: Provision, inquiry: Inquiry) -> Verdict:
    citation = provision.citation
    if not (citation.quotes or citation.loose_quotes):
        return verdict
    others = provisions(fellows(citation, inquiry), inquiry)
    listed = sorted([provision, *(others or ())], key=lambda each: each.citation.start)
    headed = "\n".join(_headed(each, each.context) for each in listed)
    for quote in citation.quotes:
        if any(is_quoted_from(quote, words) for words in (headed, *map(_folded, listed))):
            continue
        if others is None:  # The words may be those of the member that could not be read.
            return verdict
        context = "\n".join(each.context for each in listed)
        fault = Status.QUOTE_DOUBT if _is_fair(quote, listed, inquiry) else Status.QUOTE_MISMATCH
        return verdict.after(Aspect.QUOTATION, fault, quote=quote, diff=difference(quote, context))
    # A loose quotation proves nothing by differing. It stays on the list of what was not compared.
    whole = "\n".join(_headed(each, each.article.body) for each in listed)
    if all(is_quoted_from(quote, whole) for quote in citation.loose_quotes):
        return verdict.after(Aspect.QUOTATION)
    return verdict


def _is_fair(quote: str, listed: list[Provision], inquiry: Inquiry) -> bool:
    """Lawyers put summaries in single marks, and fold a provision's items into its sentence."""
    context = "\n".join(each.context for each in listed)
    if is_abridged_from(quote, context):
        return True
    start, end = layout(inquiry.text).sentence(listed[-1].citation.start)
    is_summary = any(f"{mark}{quote[:20]}" in inquiry.text[start:end] for mark in "‘'")
    dropped = " ".join(words for side, words in difference(quote, context) if side == "statute")
    folds_items = "각 호" in dropped or ("각 호" in context and not _in_one_line(quote, context))
    articles = "\n".join(each.article.body for each in listed)
    source = "\n".join([*map(_folded, listed), articles if is_summary else context])
    return (is_summary or folds_items) and is_summary_of(quote, source)


def _folded(provision: Provision) -> str:
    """The paragraph's sentence with the cited item in the place of `다음 각 호의 행위`."""
    if provision.citation.item is None:
        return ""
    item = _ITEM_NUMBER.sub("", provision.text)
    return _ITEMS_PLACE.sub(lambda _: item, provision.context.partition("\n")[0], count=1)


def _in_one_line(quote: str, context: str) -> bool:
    return any(share(letters(quote), letters(line)) > _SAME_LINE for line in context.splitlines())


def _headed(provision: Provision, text: str) -> str:
    return f"{numbered(provision.citation.article, '조')} {provision.article.title or ''}\n{text}"
