"""The outcome of checking one citation, with what it was compared against."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any

from lextrace.legal._citations import CaseCitation, Citation, StatuteCitation
from lextrace.legal._sources import Reason


class Status(StrEnum):
    VERIFIED = "verified"
    NO_SUCH_ARTICLE = "no_such_article"
    NO_SUCH_PARAGRAPH = "no_such_paragraph"
    NO_SUCH_ITEM = "no_such_item"
    DELETED = "deleted"
    TITLE_MISMATCH = "title_mismatch"
    QUOTE_MISMATCH = "quote_mismatch"
    UNKNOWN_LAW = "unknown_law"
    UNCHECKED = "unchecked"


WRONG = frozenset(Status) - {Status.VERIFIED, Status.UNKNOWN_LAW, Status.UNCHECKED}


@dataclass(frozen=True, slots=True)
class Verdict:
    citation: Citation
    status: Status
    on: date
    """The date that the citation was checked for."""
    reason: Reason | None = None
    source: str | None = None
    effective: date | None = None
    """When the version compared took effect, or the case was decided."""
    title: str | None = None
    text: str | None = None
    """The provision compared or, where that is missing, what should have contained it."""
    belongs_to: str | None = None
    """The article that really has the cited title."""
    quote: str | None = None
    diff: tuple[tuple[str, str], ...] = ()
    """Runs of words, each marked `same`, `quoted` (only in the quote) or `statute`."""

    @property
    def wrong(self) -> bool:
        """The statute contradicts the text. Saying that a deleted article is deleted does not."""
        if self.status is Status.DELETED and isinstance(self.citation, StatuteCitation):
            return not self.citation.repeal_noted
        return self.status in WRONG

    @property
    def in_force(self) -> bool | None:
        """False if the version compared took effect only after `on`."""
        return None if self.effective is None else self.effective <= self.on

    def to_json(self) -> dict[str, object]:
        return self.citation.to_json() | {
            "status": self.status.value,
            "reason": self.reason and self.reason.value,
            "source": self.source,
            "effective": self.effective and self.effective.isoformat(),
            "on": self.on.isoformat(),
            "in_force": self.in_force,
            "title": self.title,
            "text": self.text,
            "belongs_to": self.belongs_to,
            "quote": self.quote,
            "diff": [list(run) for run in self.diff],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Verdict":
        return cls(
            _citation(data),
            Status(data["status"]),
            date.fromisoformat(data["on"]),
            reason=Reason(data["reason"]) if data["reason"] else None,
            effective=date.fromisoformat(data["effective"]) if data["effective"] else None,
            diff=tuple((side, words) for side, words in data["diff"]),
            **{key: data[key] for key in ("source", "title", "text", "belongs_to", "quote")},
        )


def _citation(data: Mapping[str, Any]) -> Citation:
    if data["kind"] == "case":
        return CaseCitation(data["number"], data["start"], data["end"])
    plain = ("law", "article", "paragraph", "item", "start", "end", "former", "repeal_noted")
    return StatuteCitation(
        title=data["cited_title"],
        quotes=tuple(data["quotes"]),
        alternatives=tuple(data["alternatives"]),
        **{key: data[key] for key in plain},
    )
