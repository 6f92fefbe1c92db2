"""What verification asks of a source of statutes."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from lextrace._compat import StrEnum
from lextrace.legal._names import LawNames
from lextrace.legal._provisions import Law


class SourceError(Exception):
    """A source cannot be opened or filled. The message names the cause."""


class Reason(StrEnum):
    """Why a citation is unchecked."""

    NO_SOURCE = "no_source"
    LAW_NOT_HELD = "law_not_held"
    EXCERPT = "excerpt"
    FORMER_LAW = "former_law"
    ADDENDUM = "addendum"
    UNAVAILABLE = "unavailable"
    NOT_IN_FORCE = "not_in_force"
    LAW_UNCERTAIN = "law_uncertain"
    CASES_NOT_HELD = "cases_not_held"
    CASE_NOT_FOUND = "case_not_found"
    CASE_NOT_HELD = "case_not_held"
    CASE_ONLY_CITED = "case_only_cited"
    CASE_TOO_RECENT = "case_too_recent"
    NOT_INDEXED = "not_indexed"
    REPEALED = "repealed"


@dataclass(frozen=True)
class Decision:
    source: str
    title: str
    decided: date | None
    court: str = ""
    holding: str = ""
    text: str = ""
    """The whole decision, where the source has it."""


@dataclass(frozen=True)
class Overruling:
    """The decision that overruled another, most often in part."""

    number: str
    decided: date

    def to_json(self) -> dict[str, str]:
        return {"number": self.number, "decided": self.decided.isoformat()}

    @classmethod
    def from_json(cls, data: Mapping[str, str]) -> "Overruling":
        return cls(data["number"], date.fromisoformat(data["decided"]))


class StatuteSource(Protocol):
    @property
    def names(self) -> LawNames:
        """The names and abbreviations to extract citations with."""

    def law(self, name: str, on: date, correlation_id: str | None = None) -> Law | Reason | None:
        """The version nearest to that in force `on`, why there is none, or None: no such law."""

    def case(self, number: str, correlation_id: str | None = None) -> Decision | Reason:
        """The decision with exactly this number, or why there is none."""
