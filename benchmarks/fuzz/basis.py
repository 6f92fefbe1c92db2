"""What the targets share."""

from datetime import date
from functools import cache
from pathlib import Path

from lextrace.legal import StatuteFolder

SAMPLES = Path(__file__).parents[2] / "sample_traces"
DAY = date(2026, 1, 1)


class Broken(Exception):
    """A property does not hold."""


def require(holds, claim):
    if not holds:
        raise Broken(claim)


@cache
def sample_statutes():
    return StatuteFolder(SAMPLES / "statutes")
