"""A folder of statutes in the legalize-kr layout."""

import logging
import re
import threading
import time
import unicodedata
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path

from lextrace.legal._names import LawNames, name_key
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Decision, Reason, SourceError
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._library.name_lists import read_columns
from lextrace.legal.korea._library.statute_file import read_header, read_law

log = logging.getLogger(__name__)

_DECREE = re.compile("시행(?:령|규칙)$")
_KEPT_LAWS = 48


def folder_name(name: str) -> str:
    """An act shares its folder with its decree and rules."""
    return _DECREE.sub("", name_key(unicodedata.normalize("NFC", name)))


def live_version(laws: Iterable[Law]) -> Law | None:
    """Of namesakes, the latest that has articles: the others are repeal stubs or long obsolete."""
    whole = [law for law in laws if law.articles]
    return max(whole, key=lambda law: law.effective or law.roughly or date.min, default=None)


class StatuteFolder:
    """Reads a law when it is first cited, and looks for changed files every `refresh` seconds."""

    def __init__(self, path: Path | str, refresh: float = 5.0) -> None:
        self.path = Path(path)
        if not (self.path / "kr").is_dir():
            cause = "has no kr/ folder of laws" if self.path.is_dir() else "is not a folder"
            raise SourceError(f"{self.path} {cause}; `lextrace statutes sync` makes one")
        self._refresh = refresh
        self._lock = threading.Lock()
        self._read = lru_cache(_KEPT_LAWS)(self._read_law)
        self._version: tuple[object, ...] = ()
        self._files: dict[str, tuple[tuple[Path, object], ...]] = {}
        self._read_index()
        self._looked = time.monotonic()

    @property
    def names(self) -> LawNames:
        self._notice_changes()
        return self._names

    def law(self, name: str, on: date, correlation_id: str | None = None) -> Law | Reason | None:
        official = self.names.official(name)
        key = name_key(official or name)
        if directory := self._directories.get(folder_name(key)):
            files = self._files.get(directory.name)
            if files is None:
                files = tuple((path, _stamp(path)) for path in sorted(directory.glob("*.md")))
                self._files[directory.name] = files
            if law := self._read(key, files):
                return law
        return Reason.LAW_NOT_HELD if official or not self._lists_every_law else None

    def case(self, number: str, correlation_id: str | None = None) -> Decision | Reason:
        return Reason.CASES_NOT_HELD

    def _notice_changes(self) -> None:
        with self._lock:
            if time.monotonic() - self._looked < self._refresh:
                return
            self._looked = time.monotonic()
            self._files = {}
            try:
                self._read_index()
            except SourceError as error:
                log.warning("Keeping the earlier list of laws: %s", error)

    def _read_index(self) -> None:
        root = self.path / "kr"
        names, abbreviations = self.path / "law_names.tsv", self.path / "abbreviations.tsv"
        version = tuple(map(_stamp, (root, names, abbreviations)))
        if version == self._version:
            return
        listed = [name for (name,) in read_columns(names, "name")]
        short = {row[0]: row[1] for row in read_columns(abbreviations, "abbreviation", "name")}
        self._directories = {folder_name(_spelt(path.name)): path for path in root.glob("*/")}
        known = LawNames(listed, short, base=COMMON_LAWS)
        held = [key for key in self._directories if not known.official(key)]
        self._names = LawNames(held, base=known)
        self._lists_every_law = bool(listed)
        self._version = version

    def _read_law(self, key: str, files: tuple[tuple[Path, object], ...]) -> Law | Reason | None:
        laws, damaged = [], False
        for path, _ in files:
            try:
                text = path.read_text(encoding="utf-8-sig")
                header = read_header(text)
                if name_key(header.name) == key and not header.repealed:
                    laws.append(read_law(text, _spelt(path.relative_to(self.path).as_posix())))
            except (OSError, UnicodeDecodeError, SourceError) as error:
                log.warning("Cannot read %s: %s", path, error)
                # It may be the live law, and an obsolete namesake must not stand in for that.
                is_decree = _spelt(path.name).startswith("시행")
                damaged = damaged or bool(_DECREE.search(key)) == is_decree
        return Reason.UNAVAILABLE if damaged else live_version(laws)


def _spelt(file_name: str) -> str:
    """Under an ASCII locale, Python hands over a Korean file name as escaped bytes."""
    return file_name.encode(errors="surrogateescape").decode(errors="replace")


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
