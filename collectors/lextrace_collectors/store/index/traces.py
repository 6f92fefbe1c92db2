"""One summary row for each trace, and the questions that lists ask of them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    LargeBinary,
    Select,
    Table,
    bindparam,
    func,
    or_,
    select,
    text,
)

from lextrace_collectors.errors import UserError
from lextrace_collectors.model.finding import SEVERITIES, Kind, Severity
from lextrace_collectors.store.columns import (
    Label,
    Prose,
    integers,
    metadata,
    required,
    storable,
    trace_key,
)
from lextrace_collectors.store.database import Database, search_index
from lextrace_collectors.store.index import search
from lextrace_collectors.store.index.searchable import words
from lextrace_collectors.store.index.summary import KINDS, LATEST_NS, Summary, mask
from lextrace_collectors.store.ledger.records import ERASURE, records

MOST_SEARCH_WORDS = 200

traces = Table(
    "traces",
    metadata,
    trace_key(),
    *integers("position", "start_ns", "span_count", "llm_calls", "tool_calls"),
    *integers("errors", "warnings", "marks"),
    *required(Double, "duration_ms"),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("cost", Double),
    *required(Boolean, "is_ai", "failed", "has_content", "mutated", "trail_lost", "unanalysed"),
    *required(Prose, "name"),
    *required(Label, "service", "release", "environment"),
    *(Column(name, Label) for name in ("user", "matter", "conversation", "correlation_id")),
    Index("traces_by_position", "position", unique=True),
    *(Index(f"traces_by_{name}", name, "position") for name in ("is_ai", "service")),
    *(
        Index(f"traces_by_{name}", name, "position", sqlite_where=known, postgresql_where=known)
        for name in ("user", "matter", "conversation", "correlation_id")
        for known in [text(f'"{name}" IS NOT NULL')]
    ),
    Index(
        "traces_with_findings",
        "position",
        "marks",
        sqlite_where=text("marks != 0"),
        postgresql_where=text("marks != 0"),
    ),
)
ALARMED = text("errors + warnings > 0")
WORST_FIRST = (traces.c.errors.desc(), traces.c.warnings.desc(), traces.c.position)
Index("traces_worst_first", *WORST_FIRST, sqlite_where=ALARMED, postgresql_where=ALARMED)

# Apart from `traces`, so that scanning summaries reads no long text.
details = Table(
    "trace_details",
    metadata,
    trace_key(),
    *required(LargeBinary, "tallies"),  # What it added to the activity tables.
    Column("question", Prose),
    Column("answer", Prose),
    *required(Prose, "words"),
)

_SUMMARIES = select(traces, details.c.question, details.c.answer)
_JOINED = details.c.trace_id == traces.c.trace_id
_TOMBSTONE = select(records).where(records.c.trace_id == bindparam("id"), records.c.id == ERASURE)
_EARLIER = (
    select(traces.c.start_ns, traces.c.trace_id)
    .where(traces.c.conversation == bindparam("conversation"))
    .where(traces.c.position < bindparam("position"))
    .order_by(traces.c.position.desc())
    .limit(bindparam("most"))
)


def first_position(time_ns: int) -> int:
    """A position is the start in milliseconds, then 20 bits that tell its traces apart."""
    return min(max(time_ns, 0), LATEST_NS) // 1_000_000 << 20


@dataclass(frozen=True, kw_only=True)
class TraceFilter:
    search: str | None = None  # Words that must all occur, or one whole id.
    user: str | None = None
    matter: str | None = None
    conversation: str | None = None
    correlation_id: str | None = None
    service: str | None = None
    kind: Kind | None = None
    severity: Severity | None = None  # This or worse.
    since_ns: int | None = None
    until_ns: int | None = None  # Exclusive.
    ai_only: bool = False


class Traces:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(
        self, wanted: TraceFilter | None = None, *, limit: int = 100, after: int | None = None
    ) -> list[Summary]:
        """Newest first. For the next page, pass the last summary's `position` as `after`."""
        wanted = wanted or TraceFilter()
        query = _SUMMARIES.join(details, _JOINED).where(*_conditions(wanted))
        if not (phrase := storable(wanted.search or "").strip()):
            return self._page(query, traces.c.position, wanted, limit, after)
        c = traces.c
        named = or_(
            c.trace_id == phrase.lower(), c.conversation == phrase, c.correlation_id == phrase
        )
        # Adding 0 stops the planner from walking every position in search of one id.
        found = self._page(query.where(named), c.position + 0, wanted, limit, after)
        if terms := words(phrase):
            found += self._page(*self._matching(terms, wanted), wanted, limit, after)
        by_position = {summary.position: summary for summary in found}
        return [by_position[position] for position in sorted(by_position, reverse=True)[:limit]]

    def each(self, wanted: TraceFilter | None = None) -> Iterator[Summary]:
        """Every match, newest first, read a page at a time."""
        after = None
        while page := self.find(wanted, limit=500, after=after):
            yield from page
            after = page[-1].position

    def get(self, trace_id: str) -> Summary | None:
        return self.get_many([trace_id]).get(trace_id)

    def get_many(self, trace_ids: Sequence[str]) -> dict[str, Summary]:
        query = _SUMMARIES.join(details, _JOINED).where(traces.c.trace_id.in_(trace_ids))
        return {summary.trace_id: summary for summary in self._summaries(query)}

    def resolve(self, given: str) -> str:
        """The id of the one trace that `given` names: in any case, with dashes, or its start."""
        start = given.strip().lower().removeprefix("0x").replace("-", "")
        if not re.fullmatch("[0-9a-f]{4,32}", start):
            raise UserError(f"{given!r} is not a trace id, which has 32 hexadecimal digits")
        key = traces.c.trace_id
        named = or_(key.between(start, start.ljust(32, "f")), key == start.zfill(32))
        with self._db.read() as connection:
            found = connection.scalars(select(key).where(named).limit(2)).all()
            stone = connection.execute(_TOMBSTONE, {"id": start}).first() if not found else None
        if stone:
            day = datetime.fromtimestamp(stone.created_ns / 1e9, UTC)
            reason = json.loads(stone.body)["reason"] or "no reason given"
            raise UserError(
                f"trace {start} was erased by {stone.actor} at {day:%Y-%m-%d %H:%M} UTC: {reason}"
            )
        if not found:
            raise UserError(f"no trace {given} is in {self._db.name}")
        if len(found) > 1:
            raise UserError(f"several trace ids begin with {given}; give more of it")
        return str(found[0])

    def any(self) -> bool:
        return bool(self.find(limit=1))

    def services(self) -> list[str]:
        """One index look-up for each service, however many traces there are."""
        name = traces.c.service
        found: list[str] = []
        with self._db.read() as connection:
            while following := connection.scalar(
                select(func.min(name)).where(name > (found[-1] if found else ""))
            ):
                found.append(following)
        return found

    def earlier_turns(self, conversation: str, start_ns: int, most: int) -> list[tuple[int, str]]:
        """The start and id of the turns that began before `start_ns`, latest first."""
        before = first_position(start_ns + 1_000_000)
        with self._db.read() as connection:
            rows = connection.execute(
                _EARLIER, {"conversation": conversation, "position": before, "most": most}
            )
            return [(start, trace_id) for start, trace_id in rows if start < start_ns]

    def _matching(
        self, terms: list[str], wanted: TraceFilter
    ) -> tuple[Select[Any], ColumnElement[Any]]:
        if len(terms) > MOST_SEARCH_WORDS:
            raise UserError(f"a search may have at most {MOST_SEARCH_WORDS} different words")
        query = _SUMMARIES.where(
            *_conditions(wanted), *(self._db.contains(details.c.words, term) for term in terms)
        )
        narrowed = search.may_hold(self._db, terms)
        if narrowed is None:
            return query.join(details, _JOINED), traces.c.position
        indexed = search_index.join(traces, traces.c.position == search_index.c.rowid)
        query = query.select_from(indexed.join(details, _JOINED))
        return query.where(narrowed), search_index.c.rowid

    def _page(
        self,
        query: Select[Any],
        position: ColumnElement[Any],
        wanted: TraceFilter,
        limit: int,
        after: int | None,
    ) -> list[Summary]:
        query = query.where(*between(position, wanted.since_ns, wanted.until_ns))
        if after is not None:
            query = query.where(position < after)
        return self._summaries(query.order_by(position.desc()).limit(limit))

    def _summaries(self, query: Select[Any]) -> list[Summary]:
        with self._db.read() as connection:
            return [Summary(**row) for row in connection.execute(query).mappings()]


def between(
    position: ColumnElement[Any], since_ns: int | None, until_ns: int | None
) -> Iterator[ColumnElement[bool]]:
    if since_ns is not None:
        yield position >= first_position(since_ns)
    if until_ns is not None:
        yield position < first_position(until_ns)


def _conditions(wanted: TraceFilter) -> Iterator[ColumnElement[Any]]:
    for name in ("user", "matter", "conversation", "correlation_id", "service"):
        if value := getattr(wanted, name):
            yield traces.c[name] == value
    if wanted.ai_only:
        # Alone, the flag's index serves best; beside a rarer condition it would mislead SQLite.
        alone = not any((wanted.user, wanted.conversation, wanted.correlation_id, wanted.search))
        alone &= not (wanted.kind or wanted.severity or wanted.service or wanted.matter)
        yield traces.c.is_ai if alone else func.coalesce(traces.c.is_ai, False)
    if wanted.kind or wanted.severity:
        severities = SEVERITIES[: SEVERITIES.index(wanted.severity or "info") + 1]
        bits = mask([wanted.kind] if wanted.kind else KINDS, severities)
        yield traces.c.marks != text("0")  # Spelt as in its partial index, or that is not used.
        yield traces.c.marks.bitwise_and(bits) != 0
