"""Fetch and index the library of Korean statutes and decisions that `StatuteFolder` reads."""

from lextrace.legal.korea._checks.amendments import changes
from lextrace.legal.korea._checks.overtaking import Overtaking, overtakings
from lextrace.legal.korea._library.download import sync_law
from lextrace.legal.korea._library.indexing import index_library
from lextrace.legal.korea._library.mirror import is_mirror, mirror

__all__ = [
    "Overtaking",
    "changes",
    "index_library",
    "is_mirror",
    "mirror",
    "overtakings",
    "sync_law",
]
