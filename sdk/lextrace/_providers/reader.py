"""What every protocol's reader provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from lextrace._providers.draft import Draft
from lextrace._providers.fields import fields
from lextrace._providers.parts import joined

Fields = Mapping[str, Any]


class Reader(ABC):
    """Writes one stream's chunks to a draft. `choice` picks among alternative answers."""

    def __init__(self, draft: Draft, choice: int) -> None:
        self.draft = draft
        self.choice = choice
        # Slots of what is not a function call: the provider's own tools, and free-text ones.
        self.skipped_slots: set[int | None] = set()

    @staticmethod
    @abstractmethod
    def recognises(chunk: Fields) -> bool: ...

    @abstractmethod
    def read(self, chunk: Fields) -> None: ...

    def read_content(self, content: Any) -> None:
        """Content that is either a string or a list of typed blocks."""
        for block in content if isinstance(content, list | tuple) else [content]:
            if isinstance(block, str):
                self.draft.add_text(block)
            elif (kind := fields(block).get("type")) == "text":
                self.draft.add_text(fields(block).get("text"))
            elif kind in ("thinking", "reasoning"):
                self.draft.add_text(joined(fields(block).get(kind)), reasoning=True)
            elif kind == "refusal":
                self.draft.decline(fields(block).get(kind))
