"""Declared corrections. Each is a function from a value to the value that was meant.

One that does not apply returns the value as it is, and validation then has its say.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lextrace._json import same
from lextrace.tools.rules import ARTICLE

__all__ = ["Correction", "aliases", "article", "ignore_case", "integer", "nfc", "strip"]

Correction = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class Change:
    """One thing that a correction did."""

    field: str
    before: Any
    after: Any
    correction: str


@dataclass(frozen=True, slots=True)
class Corrected:
    """New arguments, how they differ, and the result of validating them again."""

    arguments: Any
    changes: tuple[Change, ...]
    error: str | None


def aliases(table: Mapping[str, Any]) -> Correction:
    """Replace exactly these spellings: `aliases({"Google Inc.": "google"})`."""
    known = dict(table)

    def alias(value: Any) -> Any:
        return known.get(value, value) if isinstance(value, str) else value

    if chained := [key for key, meant in known.items() if not same(alias(meant), meant)]:
        raise ValueError(f"the alias {chained[0]!r} leads to another alias; name the final value")
    return alias


def ignore_case(*spellings: str) -> Correction:
    """Restore the letter case of these values."""
    known = {spelling.casefold(): spelling for spelling in spellings}
    if len(known) < len(set(spellings)):
        raise ValueError("two spellings differ only in case, so a correction would be a guess")

    def letter_case(value: Any) -> Any:
        return known.get(value.casefold(), value) if isinstance(value, str) else value

    return letter_case


def strip(value: Any) -> Any:
    """Drop the white space around a string."""
    return value.strip() if isinstance(value, str) else value


def nfc(value: Any) -> Any:
    """Compose Hangul that arrived as separate jamo."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def integer(value: Any) -> Any:
    """Make "750" 750. With a leading zero it may be an identifier, and stays."""
    whole = isinstance(value, str) and re.fullmatch("0|-?[1-9][0-9]{0,17}", value)
    return int(value) if whole else value


def article(value: Any) -> Any:
    """Make "제750조" "750" and "제3조의2" "3의2". Follow it with `integer` for a number."""
    match = ARTICLE.fullmatch(value) if isinstance(value, str) else None
    return "의".join(filter(None, match.groups())) if match else value
