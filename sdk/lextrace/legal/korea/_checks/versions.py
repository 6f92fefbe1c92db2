"""Which version of which law a citation is compared with."""

import re

from lextrace.legal._citations import StatuteCitation
from lextrace.legal._jurisdictions import Inquiry
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Reason
from lextrace.legal.korea._extraction.unlisted import COUNTRIES

# Lists of laws leave out ordinances, treaties and notices.
_NATIONAL_LAW = re.compile(r"(?:법|법률|령|규칙)$")


def find_law(name: str, citation: StatuteCitation, inquiry: Inquiry) -> Law | Reason | None:
    if citation.former:
        return Reason.FORMER_LAW
    if name.endswith(" 부칙"):
        return Reason.ADDENDUM
    if not inquiry.source.names.official(name) and not _could_be_listed(name):
        return Reason.LAW_NOT_HELD
    return inquiry.source.law(name, inquiry.on, inquiry.correlation_id)


def _could_be_listed(name: str) -> bool:
    return bool(_NATIONAL_LAW.search(name)) and name.partition(" ")[0] not in COUNTRIES
