"""Whom a trace belongs to."""

import unicodedata
from typing import Literal, NamedTuple

OwnerKind = Literal["user", "matter", "conversation"]


class Owner(NamedTuple):
    kind: OwnerKind
    name: str


def composed(name: str) -> str:
    """Hangul from a macOS file name comes in letters, and from a keyboard in syllables."""
    return unicodedata.normalize("NFC", name)
