"""What is particular to one country's law, and the jurisdictions that are switched on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lextrace.legal._citations import CaseCitation, Citation, StatuteCitation
    from lextrace.legal._names import LawNames
    from lextrace.legal._provisions import Article, Law
    from lextrace.legal._sources import Reason, StatuteSource
    from lextrace.legal._verdicts import Aspect, Status, Verdict


@dataclass(frozen=True)
class Inquiry:
    """One text's citations, with the source and the day to check them for."""

    text: str
    citations: Sequence[Citation]
    source: StatuteSource
    on: date
    correlation_id: str | None = None


class Located(NamedTuple):
    """The cited paragraph or item, or why the article lacks it."""

    status: Status
    text: str
    """Its text or, where it is missing, the text that should have contained it."""
    context: str = ""
    """The text that a quotation of it may draw on: for an item, the whole paragraph."""


class Provision(NamedTuple):
    """A cited provision that exists, for the checks of what the text says about it."""

    citation: StatuteCitation
    law: Law
    article: Article
    text: str
    context: str


ProvisionCheck = Callable[["Verdict", Provision, Inquiry], "Verdict"]
"""Returns `verdict.after(aspect, ...)` if it compared something, or else the verdict unchanged."""


@dataclass(frozen=True, kw_only=True)
class Jurisdiction:
    code: str
    """What its citations carry as their `jurisdiction`."""
    zone: tzinfo
    """Where its laws take effect at midnight."""
    extract: Callable[[str, LawNames | None], Iterable[Citation]]
    label: Callable[[StatuteCitation], str]
    """How its lawyers write the citation. With an empty `law`, the article's number alone."""
    find_law: Callable[[str, StatuteCitation, Inquiry], Law | Reason | None]
    """The version of the named law to compare with, why there is none, or None: no such law."""
    locate: Callable[[StatuteCitation, Article], Located]
    check_case: Callable[[CaseCitation, Inquiry], Verdict]
    checks: Sequence[ProvisionCheck] = ()
    """Run in this order on each provision that exists."""
    place_in_time: Callable[[Verdict, Inquiry], Verdict] = lambda verdict, inquiry: verdict
    """Adds to a statute's verdict what the law's other versions tell, such as an amendment."""
    claims: Callable[[Citation, str], Iterable[Aspect]] = lambda citation, text: ()
    """What a text says of a citation, beyond that it exists and is about the text's subject."""


JURISDICTIONS: dict[str, Jurisdiction] = {}


def register(jurisdiction: Jurisdiction) -> None:
    """From now on, extract and check this jurisdiction's citations too."""
    JURISDICTIONS[jurisdiction.code] = jurisdiction


def extract(text: str, names: LawNames | None = None) -> list[Citation]:
    """Return each mention of a provision or a case, in the order of the text.

    `names`, from a statute source, knows more laws and abbreviations than the built-in list.

    >>> [citation.label for citation in extract("근기법 제23조 제1항, 같은 법 제28조")]
    ['근로기준법 제23조 제1항', '근로기준법 제28조']
    """
    found = [citation for each in JURISDICTIONS.values() for citation in each.extract(text, names)]
    return sorted(found, key=attrgetter("start"))
