"""Where the statutes come from that citations are checked against."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lextrace_collectors.errors import UserError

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


@dataclass(frozen=True, kw_only=True)
class SyncSettings:
    statutes_url: str = "https://raw.githubusercontent.com/legalize-kr/legalize-kr/main"
    """Where `statutes sync` downloads from: the root of a legalize-kr repository's files."""


@cache
def open_folder(path: Path | None) -> "StatuteFolder | None":
    """One instance for each path, so that each law is parsed once. It never uses the network."""
    if path is None:
        return None
    from lextrace.legal import SourceError, StatuteFolder  # Slow to load, and often not needed.

    try:
        return StatuteFolder(path)
    except SourceError as error:
        raise UserError(str(error)) from error


def open_source(
    path: Path | None, api: LawApiSettings, on_lookup: "Callable[[Lookup], None] | None" = None
) -> "StatuteSource | None":
    """law.go.kr if there is a key, or else the folder. Not for the ingest path."""
    folder = open_folder(path)
    if not api.law_key:
        return folder
    if api.law_timeout <= 0:
        raise UserError("--law-timeout must be more than 0 seconds")
    from lextrace.legal.lawgokr import LawGoKr

    names = folder.names if folder else None
    return LawGoKr(api.law_key, api.law_url, names, on_lookup, api.law_timeout)
