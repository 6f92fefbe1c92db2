"""The library as a source: a folder of statutes, a folder of decisions, or both."""

import logging
import threading
import time
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from lextrace.legal._names import LawNames, name_key
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Decision, Reason, SourceError
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._library import precedents as precedent_folder
from lextrace.legal.korea._library import statutes as statute_folder
from lextrace.legal.korea._library.front_matter import read_date
from lextrace.legal.korea._library.history import LawHistory
from lextrace.legal.korea._library.precedents import CaseRecord, Precedents
from lextrace.legal.korea._library.profiles import Profile, Profiles
from lextrace.legal.korea._library.statute_file import Statute
from lextrace.legal.korea._library.statutes import Statutes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Holdings:
    """What a library holds, and how old that is."""

    laws: int
    versions: int
    """Versions of those laws in the folder's history; 0 if it has none."""
    newest_law: date | None
    """When the latest of them was promulgated. Known only of a folder with an index."""
    decisions: int
    newest_decision: date | None
    needs_index: bool
    """A large folder has not been indexed since it changed, so part of it goes unused."""


class StatuteFolder:
    """Reads a law when it is first cited, and looks for changed files every `refresh` seconds.

    `path` may be a git clone, whose history gives the law of any day. `precedents` is a folder of
    decisions. Large folders need the `indexes` that `index_library` builds.
    """

    def __init__(
        self,
        path: Path | str | None,
        refresh: float = 5.0,
        *,
        precedents: Path | str | None = None,
        indexes: Path | None = None,
    ) -> None:
        self.path = None if path is None else Path(path)
        self.precedents = None if precedents is None else Path(precedents)
        self._indexes, self._refresh = indexes, refresh
        self._lock = threading.Lock()
        self._state: tuple[object, object] = (None, None)
        self._statutes: Statutes | None = None
        self._precedents: Precedents | None = None
        self._names, self._unheld = COMMON_LAWS, frozenset[str]()
        self._profiles = Profiles()
        self._open()
        self._looked = time.monotonic()

    @property
    def names(self) -> LawNames:
        self._notice_changes()
        return self._names

    def law(self, name: str, on: date, correlation_id: str | None = None) -> Law | Reason | None:
        return self.law_of_day(name, on)

    def law_of_day(self, name: str, on: date, article: str | None = None) -> Law | Reason | None:
        """As `law`. Given an article, it picks the version that has that article's text right."""
        try:
            history = self.history(name)
            if not isinstance(history, LawHistory):
                return history
            version = history.on(on, article)
            return version if isinstance(version, Reason) else history.read(version)
        except SourceError as error:
            log.warning("%s is not checked: %s", name, error)
            return Reason.UNAVAILABLE

    def history(self, name: str) -> LawHistory | Reason | None:
        """Every version of a law, why there is none, or None: no such law."""
        official, statutes = self.names.official(name), self._statutes
        if statutes is None:
            return Reason.NO_SOURCE
        try:
            if history := statutes.history(official or name):
                return history
        except SourceError:  # Logged when the file was read.
            return Reason.UNAVAILABLE
        is_known = official or name_key(name) in self._unheld or not statutes.lists_every_law
        return Reason.LAW_NOT_HELD if is_known else None

    def case(self, number: str, correlation_id: str | None = None) -> Decision | Reason:
        record = self.case_record(number)
        if isinstance(record, Reason):
            return record
        return record.held[0] if record.held else Reason.CASE_NOT_HELD

    def case_record(self, number: str) -> CaseRecord | Reason:
        self._notice_changes()
        if self._precedents is None:
            return Reason.CASES_NOT_HELD
        try:
            return self._precedents.find(number)
        except SourceError as error:
            log.warning("%s is not checked: %s", number, error)
            return Reason.UNAVAILABLE

    def profile(self, law: Statute, article: str) -> Profile:
        """What each article of this version of a law is about."""
        return self._profiles.of(law, article)

    def holdings(self) -> Holdings:
        self._notice_changes()
        statutes, precedents = self._statutes, self._precedents
        about = statutes.index.get("about", {}) if statutes else {}
        return Holdings(
            laws=about.get("laws") or (len([*self.path.glob("kr/*/*.md")]) if self.path else 0),
            versions=about.get("versions", 0),
            newest_law=read_date(about.get("newest", "")),
            decisions=precedents.count if precedents else 0,
            newest_decision=precedents.newest if precedents else None,
            needs_index=any(part.needs_index for part in (statutes, precedents) if part),
        )

    def _notice_changes(self) -> None:
        with self._lock:
            if time.monotonic() - self._looked < self._refresh:
                return
            self._looked = time.monotonic()
            try:
                self._open()
            except SourceError as error:
                log.warning("Keeping the library as it was: %s", error)

    def _open(self) -> None:
        if self._statutes:
            self._statutes.look_again()
        state = (
            self.path and statute_folder.state_of(self.path, self._indexes),
            self.precedents and precedent_folder.state_of(self.precedents, self._indexes),
        )
        if state == self._state:
            return
        if self.path and state[0] != self._state[0]:
            self._statutes = Statutes(self.path, self._indexes)
        names = self._statutes.names if self._statutes else COMMON_LAWS
        if self.precedents:
            self._precedents = Precedents(self.precedents, self._indexes, names)
            self._profiles = self._precedents.profiles
            unheld, short = self._precedents.law_names()
            self._unheld = frozenset(unheld)
            learnt = {key: name for key, name in short.items() if not names.official(key)}
            names = LawNames((), learnt, base=names)
        self._names, self._state = names, state


def library_of(source: object) -> StatuteFolder | None:
    """The source itself, or the library that stands behind an online one."""
    library = getattr(source, "library", source)
    return library if isinstance(library, StatuteFolder) else None
