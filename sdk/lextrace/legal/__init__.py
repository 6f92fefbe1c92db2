"""Find the statutes and cases that a text cites, and check them against a source."""

from lextrace.legal._citations import CaseCitation, Citation, StatuteCitation
from lextrace.legal._extraction import extract
from lextrace.legal._names import LawNames
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Decision, Reason, SourceError, StatuteSource
from lextrace.legal._supply import Supply, supplies
from lextrace.legal._verdicts import WRONG, Status, Verdict
from lextrace.legal._verification import check, verify
from lextrace.legal.korea._library.folder import StatuteFolder

__all__ = [
    "WRONG",
    "CaseCitation",
    "Citation",
    "Decision",
    "Law",
    "LawNames",
    "Reason",
    "SourceError",
    "Status",
    "StatuteCitation",
    "StatuteFolder",
    "StatuteSource",
    "Supply",
    "Verdict",
    "check",
    "extract",
    "supplies",
    "verify",
]
