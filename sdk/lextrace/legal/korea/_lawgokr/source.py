"""Finds the version of a law in force on a date, and cases by number."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any

from lextrace.legal._names import LawNames, name_key
from lextrace.legal._provisions import Law
from lextrace.legal._sources import Decision, Reason
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._lawgokr import replies
from lextrace.legal.korea._lawgokr.client import Client, Unavailable
from lextrace.legal.korea._lawgokr.replies import Record, Version
from lextrace.legal.korea._library.folder import StatuteFolder

log = logging.getLogger(__name__)

_PAGE = 100
_MOST_PAGES = 30
_KEPT = 128
_KEPT_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Lookup:
    """One question put to the source, for the audit trail."""

    at: datetime
    correlation_id: str | None
    subject: str
    on: date | None
    outcome: str
    """`found`, `unknown_law`, or the reason why the citation is unchecked."""
    source: str | None
    cached: bool

    def to_json(self) -> dict[str, object]:
        return vars(self) | {"at": self.at.isoformat(), "on": self.on and self.on.isoformat()}


class LawGoKr:
    """Sends law names, version numbers and case numbers, and nothing else of a text."""

    def __init__(
        self,
        key: str,
        url: str = "https://www.law.go.kr/DRF",
        names: LawNames | None = None,
        on_lookup: Callable[[Lookup], None] | None = None,
        timeout: float = 10.0,
        interval: float = 0.25,
        library: StatuteFolder | None = None,
    ) -> None:
        """A `library` adds what the service does not tell: overruling, amendments and subjects."""
        self.names = names or (library.names if library else COMMON_LAWS)
        self.library = library
        self._client = Client(key, url, timeout, interval)
        self._on_lookup = on_lookup
        self._lock = threading.Lock()
        self._cache: dict[object, tuple[float, Any]] = {}
        self._fetched = False

    def close(self) -> None:
        self._client.close()

    def law(self, name: str, on: date, correlation_id: str | None = None) -> Law | Reason | None:
        found: Law | Reason | None = self._look_up(
            name, on, correlation_id, lambda: self._law(name, on)
        )
        return found

    def case(self, number: str, correlation_id: str | None = None) -> Decision | Reason:
        found: Decision | Reason = self._look_up(
            number, None, correlation_id, lambda: self._cached(number, lambda: self._case(number))
        )
        return found

    def _look_up(
        self, subject: str, on: date | None, correlation_id: str | None, find: Callable[[], Any]
    ) -> Any:
        with self._lock:
            self._fetched = False
            try:
                found = find()
            except Unavailable as error:
                log.warning("law.go.kr could not check %s: %s", subject, error)
                found = Reason.UNAVAILABLE
            cached = not self._fetched
        if self._on_lookup:
            source = found.source if isinstance(found, Law | Decision) else None
            outcome = "found" if source else str(found or "unknown_law")
            now = datetime.now(timezone.utc)
            self._on_lookup(Lookup(now, correlation_id, subject, on, outcome, source, cached))
        return found

    def _cached(self, key: object, fetch: Callable[[], Any]) -> Any:
        entry = self._cache.pop(key, None)
        if entry is None or entry[0] < time.monotonic():
            self._fetched = True
            entry = time.monotonic() + _KEPT_SECONDS, fetch()
        self._cache[key] = entry
        if len(self._cache) > _KEPT:
            del self._cache[next(iter(self._cache))]
        return entry[1]

    def _law(self, name: str, on: date) -> Law | Reason | None:
        official = self.names.official(name)
        history = self._history(official or name)
        if not history and official:
            return Reason.LAW_NOT_HELD
        if not history:
            full_name = self._cached("abbreviations", self._abbreviations).official(name)
            if not full_name:
                return None
            history = self._history(full_name)
        earlier = [version for version in history if version.effective <= on]
        if not earlier:
            earlier = [v for v in self._namesakes(history[0].name) if v.effective <= on]
        if not earlier:
            return Reason.NOT_IN_FORCE
        # A repeal and the act that replaces it can take effect on the same day.
        version = max(earlier, key=lambda v: (v.effective, not v.repeal, v.promulgated))
        if version.repeal or name_key(version.name) != name_key(history[0].name):
            return Reason.FORMER_LAW
        law: Law = self._cached(version, lambda: self._text(version))
        return law

    def _history(self, name: str) -> list[Version]:
        """The versions under this name, then any that followed it under another."""
        history: list[Version] = self._cached(("history", name), lambda: self._versions(name))
        return history

    def _namesakes(self, name: str) -> list[Version]:
        """A law that was repealed and enacted again has two ids; only the whole list has both."""
        versions: list[Version] = self._cached(
            ("namesakes", name),
            lambda: _named(name, self._rows("LawSearch", target="eflaw", query=name)),
        )
        return versions

    def _versions(self, name: str) -> list[Version]:
        rows, total = self._page("LawSearch", 1, target="eflaw", query=name)
        if total > len(rows):
            # The search matches substrings: 상법 brings the history of every 보상법 too.
            current = _named(name, self._rows("LawSearch", target="law", query=name))
            only = {"LID": current[0].law_id} if current else {}
            rows = self._rows("LawSearch", target="eflaw", query=name, **only)
        history = _named(name, rows)
        last = max(history, key=lambda version: version.effective, default=None)
        if last and not last.repeal and all(version.superseded for version in history):
            later = replies.versions(self._rows("LawSearch", target="eflaw", LID=last.law_id))
            history += [version for version in later if version.law_id == last.law_id]
        return history

    def _text(self, version: Version) -> Law:
        # With any date but the version's own, the reply is "not found" or the current text.
        day = version.effective.strftime("%Y%m%d")
        reply = self._client.get(
            "lawService.do", "법령", target="eflaw", MST=version.serial, efYd=day
        )
        law = replies.law(reply, version)
        if not law.articles or name_key(law.name) != name_key(version.name):
            raise Unavailable("its reply was not the law asked for")
        return law

    def _abbreviations(self) -> LawNames:
        rows = self._rows("LawSearch", target="lsAbrv")
        pairs = ((row.get("법령약칭명"), row.get("법령명한글")) for row in rows)
        return LawNames((), {replies.text(short): replies.text(name) for short, name in pairs})

    def _case(self, number: str) -> Decision | Reason:
        if "헌" in number:
            rows = self._rows("DetcSearch", target="detc", query=number)
        else:
            rows = self._rows("PrecSearch", target="prec", nb=number)
        return replies.decision(rows, number) or Reason.CASE_NOT_FOUND

    def _rows(self, root: str, **params: str) -> list[Record]:
        rows: list[Record] = []
        previous = None
        for page in range(1, _MOST_PAGES + 1):
            more, total = self._page(root, page, **params)
            if more == previous:  # Some lists ignore the page number.
                return rows
            rows += more
            if len(rows) >= total or not more:
                return rows
            previous = more
        raise Unavailable("the list of matches is too long")

    def _page(self, root: str, page: int, **params: str) -> tuple[list[Record], int]:
        reply = self._client.get("lawSearch.do", root, display=_PAGE, page=page, **params)
        kinds = ("law", "prec", "Detc", "detc")
        rows = [row for kind in kinds for row in replies.records(reply.get(kind))]
        count = replies.text(reply.get("totalCnt"))
        if not rows and page == 1 and count != "0":
            raise Unavailable("its reply held no list")
        return rows, int(count) if count.isdecimal() and len(count) < 10 else len(rows)


def _named(name: str, rows: list[Record]) -> list[Version]:
    return [v for v in replies.versions(rows) if name_key(v.name) == name_key(name)]
