"""Where the statutes come from that citations are checked against."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.library import LibraryPaths

if TYPE_CHECKING:
    from lextrace.legal import StatuteFolder, StatuteSource
    from lextrace.legal.lawgokr import Lookup


@dataclass(frozen=True, kw_only=True)
class LawApiSettings:
    law_key: str | None = field(default=None, repr=False)
    """Your law.go.kr Open API key (OC). With it, law names and case numbers are sent there."""

    law_url: str = "https://www.law.go.kr/DRF"
    """The address of the law.go.kr Open API."""

    law_timeout: float = 10.0
    """How many seconds to wait for law.go.kr."""


def open_folder(statutes: Path | None, precedents: Path | None = None) -> "StatuteFolder | None":
    """The folders named, or else the synced library. It never uses the network."""
    paths = LibraryPaths()
    folders = paths.folders(statutes, precedents)
    return _opened(*folders, paths.indexes) if any(folders) else None


def open_source(
    statutes: Path | None,
    precedents: Path | None,
    api: LawApiSettings,
    on_lookup: "Callable[[Lookup], None] | None" = None,
) -> "StatuteSource | None":
    """law.go.kr if there is a key, or else the library. Not for the ingest path."""
    folder = open_folder(statutes, precedents)
    if not api.law_key:
        return folder
    if api.law_timeout <= 0:
        raise UserError("--law-timeout must be more than 0 seconds")
    from lextrace.legal.lawgokr import LawGoKr

    return LawGoKr(
        api.law_key, api.law_url, on_lookup=on_lookup, timeout=api.law_timeout, library=folder
    )


@cache
def _opened(statutes: Path | None, precedents: Path | None, indexes: Path) -> "StatuteFolder":
    """One instance for each pair of folders, so that each law is parsed once."""
    from lextrace.legal import SourceError, StatuteFolder  # Slow to load, and often not needed.

    try:
        return StatuteFolder(statutes, precedents=precedents, indexes=indexes)
    except SourceError as error:
        raise UserError(str(error)) from error
