"""Checks citations against a source. Where there is doubt, a citation is unchecked, not wrong."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache

from lextrace.legal._citations import CaseCitation, Citation, StatuteCitation, numbered
from lextrace.legal._comparison import difference, is_quoted_from, letters
from lextrace.legal._extraction import extract
from lextrace.legal._provisions import Article, Law, Passage
from lextrace.legal._sources import Reason, StatuteSource
from lextrace.legal._verdicts import Status, Verdict
from lextrace.legal.korea._extraction.unlisted import COUNTRIES

_SEOUL = timezone(timedelta(hours=9))
# Lists of laws leave out ordinances, treaties and notices.
_NATIONAL_LAW = re.compile(r"(?:법|법률|령|규칙)$")
_title_letters = lru_cache(8192)(letters)


def verify(
    text: str,
    source: StatuteSource | None = None,
    *,
    on: date | None = None,
    correlation_id: str | None = None,
) -> list[Verdict]:
    """Extract the text's citations and check each as of `on`, by default today in Korea.

    >>> [verdict.status.value for verdict in verify("민법 제750조")]
    ['unchecked']
    """
    citations = extract(text, source.names if source else None)
    return [check(citation, source, on=on, correlation_id=correlation_id) for citation in citations]


def check(
    citation: Citation,
    source: StatuteSource | None = None,
    *,
    on: date | None = None,
    correlation_id: str | None = None,
) -> Verdict:
    """Check one citation. An outage or an unreadable file leaves it unchecked."""
    on = on or datetime.now(_SEOUL).date()
    if source is None:
        return Verdict(citation, Status.UNCHECKED, on, Reason.NO_SOURCE)
    if isinstance(citation, CaseCitation):
        found = source.case(citation.number, correlation_id)
        if isinstance(found, Reason):
            return Verdict(citation, Status.UNCHECKED, on, found)
        return Verdict(
            citation, Status.VERIFIED, on, None, found.source, found.decided, found.title
        )
    verdict = _check_in(citation.law, citation, source, on, correlation_id)
    if verdict.wrong:
        others = (_check_in(n, citation, source, on, correlation_id) for n in citation.alternatives)
        if not all(other.wrong for other in others):
            return Verdict(citation, Status.UNCHECKED, on, Reason.LAW_UNCERTAIN)
    return verdict


def _check_in(
    name: str,
    citation: StatuteCitation,
    source: StatuteSource,
    on: date,
    correlation_id: str | None,
) -> Verdict:
    law: Law | Reason | None
    if citation.former:
        law = Reason.FORMER_LAW
    elif name.endswith(" 부칙"):
        law = Reason.ADDENDUM
    elif not source.names.official(name) and not _could_be_listed(name):
        law = Reason.LAW_NOT_HELD
    else:
        law = source.law(name, on, correlation_id)
    if law is None:
        return Verdict(citation, Status.UNKNOWN_LAW, on)
    if isinstance(law, Reason):
        return Verdict(citation, Status.UNCHECKED, on, law)
    article = law.articles.get(citation.article)
    if article is None and law.excerpt:
        return Verdict(citation, Status.UNCHECKED, on, Reason.EXCERPT, law.source, law.effective)
    if article is None:
        return Verdict(citation, Status.NO_SUCH_ARTICLE, on, None, law.source, law.effective)
    if not article.body:  # A number that was vacated when its text moved.
        return Verdict(
            citation, Status.UNCHECKED, on, Reason.UNAVAILABLE, law.source, law.effective
        )
    status, text, context = _locate(citation, article)
    verdict = Verdict(citation, status, on, None, law.source, law.effective, article.title, text)
    if status is not Status.VERIFIED:
        return verdict
    if owner := _owner_of_title(citation, article, law):
        return replace(verdict, status=Status.TITLE_MISMATCH, belongs_to=owner)
    for quote in citation.quotes:
        headed = f"{numbered(citation.article, '조')} {article.title or ''}\n{context}"
        if not is_quoted_from(quote, headed):
            diff = difference(quote, context)
            return replace(verdict, status=Status.QUOTE_MISMATCH, quote=quote, diff=diff)
    return verdict


def _could_be_listed(name: str) -> bool:
    return bool(_NATIONAL_LAW.search(name)) and name.partition(" ")[0] not in COUNTRIES


def _locate(citation: StatuteCitation, article: Article) -> tuple[Status, str, str]:
    """The status, the provision's text, and the text that a quote of it may draw on."""
    if article.deleted:
        return Status.DELETED, article.body, ""
    scope = Passage(article.body)
    paragraphs = list(article.paragraphs.values())
    if citation.paragraph is not None:
        if citation.paragraph not in article.paragraphs:
            return Status.NO_SUCH_PARAGRAPH, article.body, ""
        scope = article.paragraphs[citation.paragraph]
        paragraphs = [scope]
        if scope.deleted:
            return Status.DELETED, scope.text, ""
    if citation.item is None:
        return Status.VERIFIED, scope.text, scope.text
    # Writers leave out the paragraph when only one has items.
    items = [part.items[citation.item] for part in paragraphs if citation.item in part.items]
    if not items:
        return Status.NO_SUCH_ITEM, scope.text, ""
    item = next((item for item in items if not item.deleted), items[0])
    return Status.DELETED if item.deleted else Status.VERIFIED, item.text, scope.text


def _owner_of_title(citation: StatuteCitation, article: Article, law: Law) -> str | None:
    """Parentheses also hold the writer's own gloss, so only another article's title is wrong."""
    cited = _title_letters(citation.title or "")
    if not cited or cited in _title_letters(article.title or ""):
        return None
    if (citation.paragraph or citation.item) and len(cited) <= 4 and cited in letters(article.body):
        return None
    titles = ((number, other.title) for number, other in law.articles.items())
    return next((n for n, title in titles if title and _title_letters(title) == cited), None)
