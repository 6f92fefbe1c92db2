"""What has happened to a provision or a decision between two days."""

import logging
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from lextrace.legal._citations import CaseCitation, Citation
from lextrace.legal._sources import Overruling, Reason, SourceError
from lextrace.legal._verdicts import Amendment
from lextrace.legal.korea._checks.amendments import next_amendment
from lextrace.legal.korea._library.folder import StatuteFolder
from lextrace.legal.korea._library.history import LawHistory

log = logging.getLogger(__name__)


class Overtaking(NamedTuple):
    day: date
    event: Amendment | Overruling


def overtakings(
    citation: Citation, library: StatuteFolder, after: date, until: date
) -> Iterator[Overtaking]:
    """Each amendment or overruling that took effect after one day and by another, in order."""
    if isinstance(citation, CaseCitation):
        record = library.case_record(citation.number)
        by = None if isinstance(record, Reason) else record.overruling
        if by and after < by.decided <= until:
            yield Overtaking(by.decided, by)
    elif isinstance(history := library.history(citation.law), LawHistory):
        try:
            while (found := next_amendment(history, citation, after)) and found.effective <= until:
                if found.effective <= after:
                    return
                yield Overtaking(after := found.effective, found)
        except SourceError as error:
            log.warning("Amendments of %s are not listed: %s", citation.label, error)
