"""The record of what an answer's citations were compared against.

Findings follow the latest comparison, so they outlive the folder or the key that it was made
with. A statute's text is stored once, under its digest, and comparisons name it by that.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Literal

from lextrace.legal import (
    KOREA,
    Amendment,
    Reason,
    Status,
    StatuteCitation,
    StatuteSource,
    Verdict,
    check,
    verify,
)
from lextrace.legal.library import changes
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import Record, Store

COMPARISON = "comparison"
STATUTE_TEXT = "statute_text"
SEOUL = KOREA.zone

Authority = Literal["folder", "law.go.kr"]

_KEPT = ("start", "paragraph")  # These may be 0.
_NOT_HELD = (Reason.LAW_NOT_HELD, Reason.EXCERPT, Reason.CASE_NOT_HELD, Reason.CASE_TOO_RECENT)
_NOT_REACHED = (Reason.NO_SOURCE, Reason.UNAVAILABLE, Reason.CASES_NOT_HELD, Reason.NOT_INDEXED)
_UNKNOWN = (Status.UNKNOWN_LAW, Status.UNKNOWN_CASE)


def answer_date(trace: Trace) -> date:
    """Korean law takes effect by the calendar in Seoul."""
    return datetime.fromtimestamp(trace.end_ns // 10**9, SEOUL).date()


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def pack(verdicts: Iterable[Verdict], texts: dict[str, str]) -> list[dict[str, object]]:
    """Verdicts for a record's body. Their statute texts go into `texts`, by digest."""
    packed = []
    for verdict in verdicts:
        data = verdict.to_json()
        del data["text"], data["in_force"], data["on"]
        if verdict.text is not None:
            data["text_sha256"] = key = digest(verdict.text)
            texts[key] = verdict.text
        packed.append({name: value for name, value in data.items() if value or name in _KEPT})
    return packed


def unpack(body: Mapping[str, Any], texts: Mapping[str, str]) -> list[Verdict]:
    return [
        Verdict.from_json({**data, "on": body["on"], "text": texts.get(data.get("text_sha256"))})
        for data in body["verdicts"]
    ]


def text_records(texts: Mapping[str, str]) -> list[Record]:
    return [Record("", STATUTE_TEXT, {"text": text}, id=key) for key, text in texts.items()]


def texts_of(store: Store, records: Iterable[Record]) -> dict[str, str]:
    return {record.id: record.body["text"] for record in _texts_named(store, records)}


def texts_intact(store: Store, records: Sequence[Record]) -> bool:
    """Whether each statute text that these name is there, and still has its digest."""
    texts = texts_of(store, records)
    return all(key in texts and digest(texts[key]) == key for key in _digests_in(records))


@dataclass
class Comparisons:
    """One answer's comparisons so far. A new one is recorded only if it differs from the last."""

    trace: Trace
    records: list[Record]  # Oldest first.
    texts: dict[str, str]

    def __post_init__(self) -> None:
        self.unsaved: list[Record] = []
        self.unsaved_texts: dict[str, str] = {}
        self.answered = answer_date(self.trace)

    def verdicts(self, folder: StatuteSource | None) -> list[Verdict]:
        """As of the answer's date. law.go.kr knows the version of that day, so it prevails."""
        if not self.trace.answer:
            return []
        local = self.latest("folder", self.answered)
        if folder or local is None:
            fresh = verify(self.trace.answer, folder, on=self.answered)
            local = self._note("folder", self.answered, fresh) if folder else fresh
        if official := self.latest("law.go.kr", self.answered):
            by_citation = {verdict.citation: verdict for verdict in official}
            return [_better(by_citation.get(old.citation, old), old) for old in local]
        return local

    def as_of(self, on: date, folder: StatuteSource | None) -> list[Verdict] | None:
        """For a day that a reviewer picks: what law.go.kr said of it, or else the library."""
        if on == self.answered:
            return None
        return self.latest("law.go.kr", on) or (
            verify(self.trace.answer or "", folder, on=on) if folder else None
        )

    def consult(
        self, service: StatuteSource, folder: StatuteSource | None, on: date, actor: str
    ) -> None:
        """Ask law.go.kr. This uses the network, so analysis never calls it."""
        correlation_id = self.trace.correlation_id or self.trace.id
        text, cited = self.trace.answer or "", [known.citation for known in self.verdicts(folder)]
        fresh = [
            check(citation, service, on=on, correlation_id=correlation_id, text=text, among=cited)
            for citation in cited
        ]
        self._note("law.go.kr", on, fresh, actor)

    def latest(self, by: Authority, on: date) -> list[Verdict] | None:
        for record in reversed(self.records):
            body = record.body
            if (body["by"], body["on"], body["answer_sha256"]) == (by, str(on), self._answer):
                return unpack(body, self.texts)
        return None

    def save(self, store: Store) -> None:
        if self.unsaved:
            store.records.add(*text_records(self.unsaved_texts), *self.unsaved)

    @cached_property
    def _answer(self) -> str:
        return digest(self.trace.answer or "")

    def _note(
        self, by: Authority, on: date, verdicts: list[Verdict], actor: str = ""
    ) -> list[Verdict]:
        if earlier := self.latest(by, on):
            known = {verdict.citation: verdict for verdict in earlier}
            verdicts = [_better(new, known.get(new.citation, new)) for new in verdicts]
        if verdicts != (earlier or []):
            body = {
                "answer_sha256": self._answer,
                "by": by,
                "on": str(on),
                "correlation_id": self.trace.correlation_id,
                "verdicts": pack(verdicts, self.unsaved_texts),
            }
            self.unsaved.append(Record(self.trace.id, COMPARISON, body, actor))
            self.records.append(self.unsaved[-1])
            self.texts = self.texts | self.unsaved_texts
        return verdicts


def load(store: Store, traces: Collection[Trace]) -> dict[str, Comparisons]:
    """By trace id, in two queries however many traces there are."""
    answered = [trace.id for trace in traces if trace.answer]
    records = [r for r in store.records.of(answered) if r.kind == COMPARISON]
    texts = texts_of(store, records)
    by_trace = defaultdict(list)
    for record in records:
        by_trace[record.trace_id].append(record)
    return {trace.id: Comparisons(trace, by_trace[trace.id], texts) for trace in traces}


def _better(new: Verdict, old: Verdict) -> Verdict:
    """The new verdict, unless it merely failed to learn what the old one knew."""
    if old.reason in (*_NOT_REACHED, *_NOT_HELD):
        return new
    if new.reason in _NOT_REACHED:
        return old
    if isinstance(new.citation, StatuteCitation) and old.in_force and new.in_force is False:
        return _amended(old, new)
    missing = new.reason in _NOT_HELD or new.status in _UNKNOWN
    return old if missing and old.status not in (*_UNKNOWN, Status.UNCHECKED) else new


def _amended(old: Verdict, new: Verdict) -> Verdict:
    """A folder without history now holds a later text, so the record alone has that of the day."""
    runs = changes(old.text or "", new.text or "")
    if new.effective is None or all(side == "same" for side, _ in runs):
        return old
    return replace(old, amendment=Amendment(new.effective, runs))


def _texts_named(store: Store, records: Iterable[Record]) -> list[Record]:
    return store.records.shared(_digests_in(records))


def _digests_in(records: Iterable[Record]) -> set[str]:
    verdicts = (verdict for record in records for verdict in record.body.get("verdicts", ()))
    return {verdict["text_sha256"] for verdict in verdicts if "text_sha256" in verdict}
