"""A folder of statutes in the legalize-kr layout, as it was when it was last looked at."""

import logging
import re
import unicodedata
from collections.abc import Callable
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

from lextrace.legal._names import LawNames, name_key
from lextrace.legal._sources import SourceError
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._library import statute_index
from lextrace.legal.korea._library.archive import Archive, archive_path
from lextrace.legal.korea._library.files import Stamp, spelt, stamp
from lextrace.legal.korea._library.git import Clone
from lextrace.legal.korea._library.history import LawHistory, Version, lineage
from lextrace.legal.korea._library.name_lists import read_columns
from lextrace.legal.korea._library.statute_file import (
    Statute,
    has_articles,
    read_header,
    read_law,
)

log = logging.getLogger(__name__)

_DECREE = re.compile("시행(?:령|규칙)$")
_INDEX = "lextrace statutes index"
_KEPT_TEXTS = 64
_KEPT_HISTORIES = 128
_NEARLY_ALL = 4000  # Korea has about 5,600 national laws.

Files = tuple[tuple[Path, Stamp], ...]


def folder_name(name: str) -> str:
    """An act shares its folder with its decree and rules."""
    return _DECREE.sub("", name_key(unicodedata.normalize("NFC", name)))


def require_statutes(folder: Path) -> None:
    if not (folder / "kr").is_dir():
        cause = "has no kr/ folder of laws" if folder.is_dir() else "is not a folder"
        raise SourceError(f"{folder} {cause}; `lextrace statutes sync` makes one")


def state_of(folder: Path, indexes: Path | None) -> tuple[Stamp, ...]:
    """Changes when the laws' names or their history may have."""
    watched = ("kr", "law_names.tsv", "abbreviations.tsv", ".git/index", ".git/logs/HEAD")
    saved = stamp(archive_path(indexes, "statutes", folder)) if indexes else None
    return *(stamp(folder / name) for name in watched), saved


class Statutes:
    def __init__(self, folder: Path, indexes: Path | None) -> None:
        require_statutes(folder)
        self.folder = folder
        self._clone = Clone(folder)
        self.index, self.needs_index = self._open_index(indexes)
        self._directories = {name_key(spelt(p.name)): p for p in (folder / "kr").iterdir()}
        indexed: dict[str, list[str]] = self.index.get("files", {})
        self._indexed: dict[str, set[str]] = {}
        for name, paths in indexed.items():
            self._indexed.setdefault(name_key(name), set()).update(paths)
        listed = [name for (name,) in read_columns(folder / "law_names.tsv", "name")]
        short = read_columns(folder / "abbreviations.tsv", "abbreviation", "name")
        # Old versions spell a name without spaces, so the longest spelling is the present one.
        held = LawNames(sorted(indexed, key=len), base=COMMON_LAWS)
        known = LawNames(listed, {row[0]: row[1] for row in short}, base=held)
        self.names = LawNames([k for k in self._directories if not known.official(k)], base=known)
        self.lists_every_law = bool(listed) or len(indexed) >= _NEARLY_ALL
        self._files = lru_cache(1024)(self._list_files)
        self._history = lru_cache(_KEPT_HISTORIES)(self._read_history)
        self._text = lru_cache(_KEPT_TEXTS)(self._read_text)

    def history(self, name: str) -> LawHistory | None:
        """None if no file has this law's text. Raises SourceError if one may, but is unreadable."""
        key = name_key(name)
        history = self._history(key, self._files(key))
        if isinstance(history, str):
            raise SourceError(history)
        return history

    def look_again(self) -> None:
        """Notice files that were changed in place."""
        self._files.cache_clear()

    def _open_index(self, indexes: Path | None) -> tuple[Archive, bool]:
        """The index, and whether it lacks some of the history."""
        saved = Archive.saved(indexes, "statutes", self.folder)
        try:
            head = self._clone.head()
        except SourceError as error:
            log.warning("Only the latest text of each law is compared: %s", error)
            return Archive.in_memory(), True
        if saved and saved.get("about")["head"] == head:
            return saved, False
        if head is None:
            return Archive.in_memory(), False
        if statute_index.is_small(self.folder, head):
            return Archive.in_memory(statute_index.index_statutes(self.folder)), False
        log.warning("To compare with earlier versions in %s, run `%s`", self.folder, _INDEX)
        return saved or Archive.in_memory(), True

    def _list_files(self, key: str) -> Files:
        named = {folder_name(key), key, *(p.split("/")[1] for p in self._indexed.get(key, ()))}
        folders = filter(None, map(self._directories.get, map(name_key, named)))
        paths = sorted(path for folder in folders for path in folder.glob("*.md"))
        return tuple((path, stamp(path)) for path in paths)

    def _read_history(self, key: str, files: Files) -> LawHistory | str | None:
        """A string says what could not be read. It is returned so that it is cached."""
        lines, places = [], {}
        for file, changed in files:
            path = spelt(file.relative_to(self.folder).as_posix())
            try:
                text = file.read_text(encoding="utf-8-sig")
                header = read_header(text)
            except (OSError, UnicodeDecodeError, SourceError) as error:
                log.warning("Cannot read %s: %s", file, error)
                # It may be the live law, and an obsolete namesake must not stand in for that.
                if bool(_DECREE.search(key)) == spelt(file.name).startswith("시행"):
                    return f"cannot read {file}: {error}"
                continue
            past = statute_index.past_versions(self.index, path)
            renamed = past and path in self._indexed.get(key, ())
            if name_key(header.name) != key and not renamed:
                continue
            places[path] = file, changed
            live = not header.repealed and has_articles(text)
            if not live and not header.repealed:
                read_law(text, path)  # It logs why, if the file has articles that lack headings.
            effective = header.effective or header.promulgated or date.max
            promulgated = header.promulgated or effective
            if past and (past[-1].effective, past[-1].number) == (effective, header.number):
                promulgated = past.pop().promulgated
            lines.append([*past, Version(path, None, promulgated, effective, header.number, live)])
        versions = lineage(lines)
        return LawHistory(versions, partial(_text_of, self._text, places)) if versions else None

    def _read_text(self, path: str, place: str | tuple[Path, Stamp]) -> Statute:
        try:
            if not isinstance(place, str):
                return read_law(place[0].read_text(encoding="utf-8-sig"), path)
            if (data := self._clone.blob(place)) is None:
                raise SourceError(f"git no longer has a version of {path}; run `{_INDEX}`")
            return read_law(data.decode("utf-8-sig"), path)
        except (OSError, UnicodeDecodeError) as error:
            raise SourceError(f"cannot read {path}: {error}") from error


def _text_of(
    read: Callable[..., Statute], places: dict[str, tuple[Path, Stamp]], version: Version
) -> Statute:
    return read(version.path, version.blob or places[version.path])
