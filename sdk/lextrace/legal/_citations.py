"""What a text cites."""

from dataclasses import dataclass
from typing import ClassVar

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
    """If the mention names no law, the other laws and documents that it might mean.

    For `제1,112조`, also its reading as a list.
    """

    @property
    def label(self) -> str:
        paragraph = "" if self.paragraph is None else f" 제{self.paragraph}항"
        item = "" if self.item is None else f" {numbered(self.item, '호')}"
        return f"{self.law} {numbered(self.article, '조')}{paragraph}{item}"

    @property
    def key(self) -> str:
        return name_key(self.label)

    @property
    def article_key(self) -> str:
        return name_key(self.law) + numbered(self.article, "조")

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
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

    @property
    def label(self) -> str:
        return self.number

    @property
    def key(self) -> str:
        return self.number

    def to_json(self) -> dict[str, object]:
        return {"kind": self.kind, "number": self.number, "start": self.start, "end": self.end}


Citation = StatuteCitation | CaseCitation


def numbered(number: str, unit: str) -> str:
    """`3의2` and `조` give `제3조의2`."""
    main, of, branch = number.partition("의")
    return f"제{main}{unit}{of}{branch}"
