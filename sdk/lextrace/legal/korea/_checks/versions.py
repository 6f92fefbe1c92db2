"""Which version of which law a citation is compared with."""

import logging
import re

from lextrace.legal._citations import StatuteCitation
from lextrace.legal._jurisdictions import Inquiry
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Reason, SourceError
from lextrace.legal.korea._checks.former import named_version
from lextrace.legal.korea._extraction.unlisted import is_foreign
from lextrace.legal.korea._library.folder import library_of
from lextrace.legal.korea._library.history import LawHistory

log = logging.getLogger(__name__)

# Lists of laws leave out ordinances, treaties, notices, former constitutions and bodies' own rules.
_NATIONAL_LAW = re.compile(r"(?:(?<!헌)법|법률|령|시행규칙)$")


def find_law(name: str, citation: StatuteCitation, inquiry: Inquiry) -> Law | Reason | None:
    source = inquiry.source
    if name.endswith(" 부칙"):
        return Reason.FORMER_LAW if citation.former else Reason.ADDENDUM
    if citation.former:
        return _former_law(name, citation, inquiry)
    if not source.names.official(name) and not _could_be_listed(name):
        return Reason.LAW_NOT_HELD
    if (library := library_of(source)) and library is source:
        return library.law_of_day(name, inquiry.on, citation.article)
    return source.law(name, inquiry.on, inquiry.correlation_id)


def _former_law(name: str, citation: StatuteCitation, inquiry: Inquiry) -> Law | Reason:
    history = history_of(name, inquiry)
    if not history or not (named := named_version(history, citation, inquiry)):
        return Reason.FORMER_LAW
    try:
        return history.read(named.version)
    except SourceError as error:
        log.warning("%s is not checked: %s", name, error)
        return Reason.UNAVAILABLE


def history_of(name: str, inquiry: Inquiry) -> LawHistory | None:
    library = library_of(inquiry.source)
    history = library.history(name) if library else None
    return history if isinstance(history, LawHistory) else None


def _could_be_listed(name: str) -> bool:
    return bool(_NATIONAL_LAW.search(name)) and not is_foreign(name)
