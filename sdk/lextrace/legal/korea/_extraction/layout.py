"""Where a text's sentences and quotations begin and end."""

import re
from bisect import bisect_right
from functools import cached_property, lru_cache
from typing import NamedTuple

from lextrace.legal._citations import Citation

# A parenthesis after the full stop holds that sentence's citation.
_SENTENCE_END = re.compile(r"[다요오까죠음함임됨][.?!](?![*_]*\s?\(|\s?[”\"’'])|\)\.(?=\s)|\n")
_MARK = re.compile(r"[“”‘’\"']|\n\s*\n")
_OPENERS = {"“": "double", "‘": "single"}
_CLOSERS = {"”": "double", "’": "single"}
_STRAIGHT = {'"': "double", "'": "single"}
_REPORTED = re.compile(r"\s?(?:이?라)?고\s")
_SHORTEST_CLAIM = 30
_LONGEST_LIST = 600
_LONGEST_QUOTATION = 2000
_LONGEST_SENTENCE = 1500
"""Bounds how far anything looks from a citation, which keeps reading linear."""


class Quotation(NamedTuple):
    """`text[start:end]` includes the marks."""

    start: int
    end: int
    single: bool


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text

    def sentence(self, position: int) -> tuple[int, int]:
        """The sentence around a position. A full stop inside a quotation does not end it."""
        index = bisect_right(self._bounds, position)
        start, end = self._bounds[index - 1], self._bounds[min(index, len(self._bounds) - 1)]
        return max(start, position - _LONGEST_SENTENCE), min(end, position + _LONGEST_SENTENCE)

    def quotation_at(self, position: int) -> Quotation | None:
        """The outermost quotation around a position."""
        before = self.quotation_before(position + 1)
        return before if before and position < before.end else None

    def quotation_before(self, position: int) -> Quotation | None:
        index = bisect_right(self._starts, position - 1)
        return self.quotations[index - 1] if index else None

    def quotations_in(self, start: int, end: int) -> list[Quotation]:
        """Those that open in this stretch."""
        first, last = (bisect_right(self._starts, at - 1) for at in (start, end))
        return self.quotations[first:last]

    @cached_property
    def quotations(self) -> list[Quotation]:
        """The outermost ones, in order. A mark that is never closed is passed over."""
        found: list[Quotation] = []
        opened: list[tuple[int, str]] = []
        for match in _MARK.finditer(self.text):
            at, mark = match.start(), match[0]
            opened = [each for each in opened[-4:] if at - each[0] < _LONGEST_QUOTATION]
            kind = _OPENERS.get(mark) or _CLOSERS.get(mark) or _STRAIGHT.get(mark)
            own = [start for start, its_kind in opened if its_kind == kind]
            if kind is None:
                opened = []
            elif mark in _OPENERS or (mark in _STRAIGHT and self._opens(at, own)):
                opened.append((at, kind))
            elif own:
                opened = [each for each in opened if each[0] < own[-1]]
                while found and found[-1].start > own[-1]:
                    found.pop()
                found.append(Quotation(own[-1], at + 1, kind == "single"))
        return found

    def _opens(self, at: int, open_already: list[int]) -> bool:
        before, after = self.text[at - 1 : at], self.text[at + 1 : at + 2]
        if not after.strip() or (before.isascii() and before.isalnum() and not open_already):
            return False  # An apostrophe, or inches.
        if not open_already:
            return True
        inner = before in " (" or open_already[-1] == at - 1
        return inner and not _REPORTED.match(self.text, at + 1)

    @cached_property
    def _starts(self) -> list[int]:
        return [quotation.start for quotation in self.quotations]

    @cached_property
    def _bounds(self) -> list[int]:
        ends = (match.end() for match in _SENTENCE_END.finditer(self.text))
        return [0, *(end for end in ends if not self.quotation_at(end - 1)), len(self.text)]


layout = lru_cache(2)(Layout)
"""Extraction and each check ask about the same text."""


def claim_of(citation: Citation, text: str) -> str:
    """The sentence that cites it, without emphasis. A mere heading brings the lines under it."""
    start, end = layout(text).sentence(citation.start)
    if end - start - (citation.end - citation.start) < _SHORTEST_CLAIM:
        blank_line = text.find("\n\n", end, end + _LONGEST_LIST)
        is_heading = text[end - 1 : end] == "\n" and text[end : end + 1] != "\n"
        end = (blank_line if blank_line > 0 else end + _LONGEST_LIST) if is_heading else end
    return text[start:end].replace("**", "").strip()
