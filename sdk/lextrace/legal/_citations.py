"""What a text cites."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from lextrace.legal._jurisdictions import JURISDICTIONS
from lextrace.legal._names import name_key


@dataclass(frozen=True, slots=True)
class StatuteCitation:
    """One mention of a provision, at `text[start:end]`."""

    kind: ClassVar[str] = "statute"

    law: str
    article: str
    paragraph: int | None = None
    item: str | None = None
    start: int = 0
    end: int = 0
    title: str | None = None
    """The words in parentheses after the number."""
    quotes: tuple[str, ...] = ()
    """Words that the text gives as the provision's own."""
    former: bool = False
    """The text means an earlier version of the law."""
    repeal_noted: bool = False
    """The text itself says that the provision was deleted."""
    alternatives: tuple[str, ...] = ()
    """If the mention is ambiguous, the other laws and documents that it might mean."""
    jurisdiction: str = "kr"

    @property
    def label(self) -> str:
        return JURISDICTIONS[self.jurisdiction].label(self)

    @property
    def key(self) -> str:
        return name_key(self.label)

    @property
    def article_key(self) -> str:
        return self.sibling(self.article).key

    def sibling(self, article: str, law: str | None = None) -> "StatuteCitation":
        """A whole article of the same law, or of another in the same jurisdiction."""
        name = self.law if law is None else law
        return StatuteCitation(name, article, jurisdiction=self.jurisdiction)

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "jurisdiction": self.jurisdiction,
            "law": self.law,
            "article": self.article,
            "paragraph": self.paragraph,
            "item": self.item,
            "start": self.start,
            "end": self.end,
            "cited_title": self.title,
            "quotes": list(self.quotes),
            "former": self.former,
            "repeal_noted": self.repeal_noted,
            "alternatives": list(self.alternatives),
        }


@dataclass(frozen=True, slots=True)
class CaseCitation:
    """One case number, at `text[start:end]`."""

    kind: ClassVar[str] = "case"

    number: str
    start: int = 0
    end: int = 0
    jurisdiction: str = "kr"

    @property
    def label(self) -> str:
        return self.number

    @property
    def key(self) -> str:
        return self.number

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "jurisdiction": self.jurisdiction,
            "number": self.number,
            "start": self.start,
            "end": self.end,
        }


Citation = StatuteCitation | CaseCitation


def citation_from_json(data: Mapping[str, Any]) -> Citation:
    """Empty values may be left out."""
    place = {key: data[key] for key in ("start", "end", "jurisdiction") if key in data}
    if data["kind"] == "case":
        return CaseCitation(data["number"], **place)
    plain = ("law", "article", "paragraph", "item", "former", "repeal_noted")
    return StatuteCitation(
        title=data.get("cited_title"),
        quotes=tuple(data.get("quotes", ())),
        alternatives=tuple(data.get("alternatives", ())),
        **place,
        **{key: data[key] for key in plain if key in data},
    )
