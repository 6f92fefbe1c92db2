"""Writes all that analysis derives from a trace, in place of what it derived before."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from sqlalchemy import Connection, Table, select

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store.columns import label
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index import activity, search
from lextrace_collectors.store.index.activity import Tally
from lextrace_collectors.store.index.citations import citations
from lextrace_collectors.store.index.findings import finding_row, findings
from lextrace_collectors.store.index.searchable import searchable
from lextrace_collectors.store.index.summary import Summary, summarise
from lextrace_collectors.store.index.traces import details, first_position, traces
from lextrace_collectors.store.ledger import queue, records
from lextrace_collectors.store.ledger.queue import Claim, Stage
from lextrace_collectors.store.ledger.records import Record

# Every table whose rows belong to one trace and are rebuilt with it.
PER_TRACE: tuple[Table, ...] = (traces, details, findings, citations)

_TURN, _LATER = traces.alias(), traces.alias()
_FOLLOWS = (_LATER.c.conversation == _TURN.c.conversation) & (_LATER.c.position > _TURN.c.position)


@dataclass(slots=True)
class Result:
    """One trace's rows, made before the write transaction so as to keep that short."""

    summary: Summary
    rows: dict[Table, list[dict[str, Any]]]
    tallies: list[Tally]
    index_entry: str
    records: list[Record] = field(default_factory=list)
    revisit_ns: int | None = None  # When to analyse it again, if findings were held back.


def result_of(trace: Trace, found: Sequence[Finding], costs: Mapping[str, float | None]) -> Result:
    """`costs` has the price of each model call, by step."""
    prices = [cost for cost in costs.values() if cost is not None]
    summary = summarise(trace, found, sum(prices) if prices else None)
    return _result(summary, trace, found, costs)


def failure(trace_id: str, time_ns: int) -> Result:
    """Keeps a trace that could not be analysed in sight, rather than passing it in silence."""
    summary = Summary(trace_id=trace_id, start_ns=time_ns, is_ai=True, unanalysed=True)
    return _result(summary, None, (), {})


def _result(
    summary: Summary,
    trace: Trace | None,
    found: Sequence[Finding],
    costs: Mapping[str, float | None],
) -> Result:
    tallies = activity.merged(
        (name, [label(part) if isinstance(part, str) else part for part in key], amounts)
        for name, key, amounts in activity.tallies(trace, summary, found, costs)
    )
    words = searchable(trace, found) if trace else ""
    row = msgspec.structs.asdict(summary)
    detail = {name: row.pop(name) for name in ("question", "answer")}
    detail |= {"trace_id": summary.trace_id, "words": words}
    detail["tallies"] = msgspec.msgpack.encode(tallies)
    rows = {
        traces: [row],
        details: [detail],
        findings: [finding_row(finding, summary.start_ns) for finding in found],
    }
    return Result(summary, rows, tallies, search.entry(words))


class Derived:
    def __init__(self, db: Database) -> None:
        self._db = db

    def save(self, claims: Sequence[Claim], results: Mapping[str, Result]) -> None:
        """Save the results and finish their claims. A claim with no spans yet has no result."""
        with self._db.write(durable=False) as connection:
            wanted = queue.still_wanted(connection, claims)
            wanted -= records.erased(connection, wanted)
            fresh = [result for trace_id, result in results.items() if trace_id in wanted]
            withdrawn = _delete(connection, wanted)
            _insert(connection, fresh)
            added = (tally for result in fresh for tally in result.tallies)
            activity.apply(self._db, connection, activity.merged(added, withdrawn))
            revisit = {key: r.revisit_ns for key, r in results.items() if r.revisit_ns is not None}
            queue.release(connection, claims, revisit)
            arrived = [claim.trace_id for claim in claims if claim.stage == Stage.ARRIVED]
            queue.mark_again(self._db, connection, _later_turns(connection, arrived) - wanted)
            # Traces may share a record. In one order, two workers cannot deadlock over it.
            kept = {(r.trace_id, r.id): r for result in fresh for r in result.records}
            records.append(self._db, connection, [kept[key] for key in sorted(kept)])


def forget(db: Database, connection: Connection, trace_ids: Collection[str]) -> None:
    """Remove everything derived from these traces."""
    activity.apply(db, connection, activity.merged((), _delete(connection, trace_ids)))


def _delete(connection: Connection, trace_ids: Collection[str]) -> list[Tally]:
    """Returns what the traces had added to the activity sums."""
    query = select(traces.c.trace_id, traces.c.position, details.c.words, details.c.tallies)
    query = query.join(details, details.c.trace_id == traces.c.trace_id)
    old = connection.execute(query.where(traces.c.trace_id.in_(trace_ids))).all()
    search.remove(connection, {row.position: search.entry(row.words) for row in old})
    for table in PER_TRACE:
        connection.execute(table.delete().where(table.c.trace_id.in_(trace_ids)))
    return [tally for row in old for tally in msgspec.msgpack.decode(row.tallies)]


def _insert(connection: Connection, results: Sequence[Result]) -> None:
    placed = _place(connection, results)
    for position, result in placed.items():
        result.rows[traces][0]["position"] = position
    for table in PER_TRACE:
        if rows := [row for result in results for row in result.rows.get(table, ())]:
            connection.execute(table.insert(), rows)
    search.add(connection, {position: result.index_entry for position, result in placed.items()})


def _place(connection: Connection, results: Sequence[Result]) -> dict[int, Result]:
    """Give each trace a position of its own within the millisecond in which it began."""
    placed: dict[int, Result] = {}
    attempt = 0
    while results:
        wishes = [(_position(result.summary, attempt), result) for result in results]
        query = select(traces.c.position).where(traces.c.position.in_([at for at, _ in wishes]))
        taken = set(connection.scalars(query))
        results = [r for at, r in wishes if at in taken or placed.setdefault(at, r) is not r]
        attempt += 1
    return placed


def _position(summary: Summary, attempt: int) -> int:
    within = summary.start_ns % 1_000_000
    if attempt:  # Clocks that tick in milliseconds start many traces at the same instant.
        within += hash((summary.trace_id, attempt)) % (8 << min(attempt * 2, 30))
    return first_position(summary.start_ns) + within


def _later_turns(connection: Connection, trace_ids: Collection[str]) -> set[str]:
    """Turns checked before these earlier ones arrived: the next, and any that has findings."""
    arrived = _TURN.c.trace_id.in_(trace_ids)
    after = select(_LATER.c.trace_id).where(_FOLLOWS).order_by(_LATER.c.position).limit(1)
    following = set(connection.scalars(select(after.scalar_subquery()).where(arrived))) - {None}
    if not following - set(trace_ids):
        return set()
    return following | flagged_later_turns(connection, trace_ids)


def flagged_later_turns(connection: Connection, trace_ids: Collection[str]) -> set[str]:
    flagged = select(_LATER.c.trace_id).where(_FOLLOWS, _LATER.c.marks > 0).distinct()
    return set(connection.scalars(flagged.where(_TURN.c.trace_id.in_(trace_ids))))
