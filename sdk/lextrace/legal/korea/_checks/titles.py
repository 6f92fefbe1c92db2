"""Whether the words in parentheses after an article's number describe another article."""

from functools import lru_cache

from lextrace.legal._jurisdictions import Inquiry, Provision
from lextrace.legal._verdicts import Aspect, Status, Verdict
from lextrace.legal.korea._letters import letters

_title_letters = lru_cache(8192)(letters)


def check_title(verdict: Verdict, provision: Provision, inquiry: Inquiry) -> Verdict:
    if not provision.citation.title:
        return verdict
    if owner := _owner_of_title(provision):
        return verdict.after(Aspect.TITLE, Status.TITLE_MISMATCH, belongs_to=owner)
    return verdict.after(Aspect.TITLE)


def _owner_of_title(provision: Provision) -> str | None:
    """Parentheses also hold the writer's own gloss, so only another article's title is wrong."""
    citation, law, article = provision[:3]
    cited = _title_letters(citation.title or "")
    if not cited or cited in _title_letters(article.title or ""):
        return None
    if (citation.paragraph or citation.item) and len(cited) <= 4 and cited in letters(article.body):
        return None
    titles = ((number, other.title) for number, other in law.articles.items())
    return next((n for n, title in titles if title and _title_letters(title) == cited), None)
