"""An index: named entries that are written once and then read one at a time.

On disk it is a zip file, which is replaced whole, so a reader never sees half of one and an
interrupted run leaves the earlier index. A small folder's index stays in memory.
"""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from lextrace.legal._sources import SourceError

FORMAT = 1
"""Raise it when an index's content changes, so that the next `statutes index` rebuilds them."""

Entries = Iterable[tuple[str, bytes]]
Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the amount done and the total (0 while unknown)."""


def quietly(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def entry(name: str, value: object) -> tuple[str, bytes]:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return name, text.encode(errors="surrogateescape")


def archive_path(indexes: Path, kind: str, folder: Path) -> Path:
    """Indexes are kept apart from the folders, which may be read-only."""
    digest = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    return indexes / f"{kind}-{digest}-{FORMAT}.zip"


class Archive:
    def __init__(self, read: Callable[[str], bytes]) -> None:
        self._read = read

    @classmethod
    def in_memory(cls, entries: Entries = ()) -> "Archive":
        return cls(dict(entries).__getitem__)

    @classmethod
    def saved(cls, indexes: Path | None, kind: str, folder: Path) -> "Archive | None":
        return cls.open(archive_path(indexes, kind, folder)) if indexes else None

    @classmethod
    def open(cls, path: Path) -> "Archive | None":
        """None if there is no such index, or it is damaged and must be built again."""
        try:
            return cls(zipfile.ZipFile(path).read)
        except (OSError, zipfile.BadZipFile):
            return None

    def raw(self, name: str) -> bytes | None:
        try:
            return self._read(name)
        except KeyError:
            return None
        except (OSError, zipfile.BadZipFile, zlib.error) as error:
            advice = "run `lextrace statutes index --rebuild`"
            raise SourceError(f"the library's index is damaged ({error}); {advice}") from error

    def get(self, name: str, default: Any = None) -> Any:
        data = self.raw(name)
        return default if data is None else json.loads(data.decode(errors="surrogateescape"))


def save(path: Path, entries: Entries) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in entries:
            archive.writestr(name, data)
    unfinished.replace(path)
