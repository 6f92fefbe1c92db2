"""Find the statutes and cases that a text cites, and check them against a source."""

from lextrace.legal.citations import CaseCitation, Citation, StatuteCitation
from lextrace.legal.extraction import extract
from lextrace.legal.folder import StatuteFolder
from lextrace.legal.names import LawNames
from lextrace.legal.provisions import Law
from lextrace.legal.sources import Decision, Reason, SourceError, StatuteSource
from lextrace.legal.supply import Supply, supplies
from lextrace.legal.verdicts import WRONG, Status, Verdict
from lextrace.legal.verification import check, verify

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
