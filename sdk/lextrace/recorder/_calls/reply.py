"""A model's reply as it arrived: the assembler's reading of it, and a log of its chunks."""

import time
from collections.abc import Iterable
from typing import Any

from lextrace.recorder._privacy import Privacy, to_json
from lextrace.streams import Assembler

MOST_CHUNKS = 200_000  # Twice the longest reply that a provider gives; later ones are counted.


class Reply:
    def __init__(self, protocol: str, started_ns: int) -> None:
        self._assembler = Assembler(protocol, metadata={})
        self._unfed: list[str] = []
        self.count = 0
        self.has_gap = False  # A chunk could not be read, so a call that looks cut may be sound.
        self._started_ns = started_ns
        self._shapes: dict[tuple[str, tuple[str, ...]], int] = {}
        self._rows: list[int] = []  # Three numbers for each chunk.
        self._deltas: list[tuple[int, int | None, str, str | None, str | None]] = []

    @property
    def assembler(self) -> Assembler:
        if self._unfed:
            text, self._unfed = "".join(self._unfed), []
            self._assembler.feed({"choices": [{"delta": {"content": text}}]})
        return self._assembler

    def add_like_last(self, text: str, size: int) -> None:
        """A chat chunk that differs from the one before only in its text, as most do."""
        self.count += 1
        if self.count <= MOST_CHUNKS:
            self._unfed.append(text)
            self._rows += ((time.time_ns() - self._started_ns) // 1000, size, self._rows[-1])

    def add(self, event: Any, size: int | None, fields: Iterable[str], reasons: bool) -> None:
        if self.count >= MOST_CHUNKS:
            self.count += 1
            return
        chunk = self.assembler.feed(event)
        self.count += 1
        for delta in chunk.deltas:
            self._deltas.append((self.count - 1, delta.slot, delta.arguments, delta.name, delta.id))
        if chunk.deltas:
            kind = "tool_call"
        else:
            kind = "text" if chunk.text else "reasoning" if reasons else "meta"
        if size is None:
            size = len(chunk.text) + sum(len(delta.arguments) for delta in chunk.deltas)
        shape = self._shapes.setdefault((kind, tuple(fields)), len(self._shapes))
        self._rows += ((time.time_ns() - self._started_ns) // 1000, size, shape)

    @property
    def whole(self) -> bool:
        return self.count <= MOST_CHUNKS and not self.has_gap

    def log(self, privacy: Privacy) -> str | None:
        if not self.count:
            return None
        rows = self._rows
        deltas = [
            (at, slot, privacy.text(text) or "", *rest) for at, slot, text, *rest in self._deltas
        ]
        return to_json(
            {
                "shapes": [{"kind": kind, "fields": fields} for kind, fields in self._shapes],
                "times": rows[0::3],
                "sizes": rows[1::3],
                "shape_of": rows[2::3],
                "deltas": deltas,
            }
        )
