"""Erases traces. Each leaves a tombstone, which explains the gap and turns a resend away."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, false, func, or_, select

from lextrace_collectors.store.columns import parts
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index import derived
from lextrace_collectors.store.index.traces import first_position, traces
from lextrace_collectors.store.ledger import holds, queue, records
from lextrace_collectors.store.ledger.evidence import IS_LOGS, segments
from lextrace_collectors.store.ledger.holds import Scope
from lextrace_collectors.store.ledger.queue import Stage, pending
from lextrace_collectors.store.ledger.records import ERASURE, Record

BATCH = 200
# A trace that began before 2001 came from a clock that was never set. Its arrival tells its age.
_CLOCK_SET_NS = 10**18


class Erased(NamedTuple):
    erased: list[str]
    held: list[str]


class Erasure:
    def __init__(self, db: Database) -> None:
        self._db = db

    def matching(self, scope: Scope, values: Sequence[str]) -> list[str]:
        with self._db.read() as connection:
            query = select(traces.c.trace_id).where(traces.c[scope].in_(values))
            return list(connection.scalars(query.order_by(traces.c.position)))

    def expired(self, before_ns: int, *, is_ai: bool, limit: int | None = None) -> list[str]:
        """Analysed traces older than `before_ns`, oldest first. A batch leaves out those held."""
        c = traces.c
        arrival = select(func.max(segments.c.arrived_ns)).where(segments.c.trace_id == c.trace_id)
        with self._db.read() as connection:
            query = select(c.trace_id).where(
                c.is_ai == is_ai,
                c.position < first_position(before_ns),
                or_(c.start_ns > _CLOCK_SET_NS, arrival.scalar_subquery() < before_ns),
                ~or_(false(), *_covering(holds.standing(connection) if limit else ())),
                ~select(pending).where(pending.c.trace_id == c.trace_id).exists(),
            )
            return list(connection.scalars(query.order_by(c.position).limit(limit)))

    def stray_logs(self, before_ns: int) -> list[str]:
        """Traces of which only log records came, the last of them before `before_ns`."""
        c = segments.c
        query = select(c.trace_id).where(IS_LOGS, c.arrived_ns < before_ns).distinct()
        other = segments.alias()
        later = or_(other.c.signal == "traces", other.c.arrived_ns >= before_ns)
        query = query.where(~select(other).where(other.c.trace_id == c.trace_id, later).exists())
        with self._db.read() as connection:
            return list(connection.scalars(query))

    def held(self, trace_ids: Collection[str]) -> set[str]:
        with self._db.read() as connection:
            return {key for part in parts(trace_ids, BATCH) for key in _held(connection, part)}

    def erase(self, trace_ids: Collection[str], actor: str, reason: str) -> Erased:
        """A batch at a time, so that ingest goes on. Follow it with `scrub`."""
        result = Erased([], [])
        for part in parts(trace_ids, BATCH):
            with self._db.write(alone=True) as connection:
                held = _held(connection, part)
                doomed = sorted(set(part) - held - records.erased(connection, part))
                self._delete(connection, doomed)
                stones = [
                    Record(key, ERASURE, {"reason": reason}, actor, ERASURE) for key in doomed
                ]
                records.append(self._db, connection, stones)
            result.erased.extend(doomed)
            result.held.extend(sorted(held))
        return result

    def scrub(self, *, thorough: bool) -> None:
        """Clear what was deleted out of the search index and the database's own files."""
        self._db.scrub(thorough=thorough)

    def _delete(self, connection: Connection, trace_ids: Sequence[str]) -> None:
        # Their findings may quote an erased turn.
        later = derived.flagged_later_turns(connection, trace_ids) - set(trace_ids)
        derived.forget(self._db, connection, trace_ids)
        for table in (pending, segments, records.records):
            connection.execute(table.delete().where(table.c.trace_id.in_(trace_ids)))
        queue.mark_again(self._db, connection, later)


def _held(connection: Connection, trace_ids: Sequence[str]) -> set[str]:
    standing = holds.standing(connection)
    if not standing:
        return set()
    covered = select(traces.c.trace_id).where(or_(*_covering(standing)))
    held = set(connection.scalars(covered.where(traces.c.trace_id.in_(trace_ids))))
    held |= {value for hold in standing if hold.scope == "trace_id" for value in hold.values}
    if any(hold.scope != "trace_id" for hold in standing):
        # Whose trace it is cannot be told until its latest spans are analysed.
        unread = select(pending.c.trace_id).where(pending.c.stage == Stage.ARRIVED)
        held |= set(connection.scalars(unread.where(pending.c.trace_id.in_(trace_ids))))
    return held & set(trace_ids)


def _covering(holds: Sequence[holds.Hold]) -> Iterator[ColumnElement[bool]]:
    """Conditions on `traces`, of which a held trace meets one. None of them is ever NULL."""
    for scope in {hold.scope for hold in holds}:
        values = [value for hold in holds if hold.scope == scope for value in hold.values]
        yield traces.c[scope].is_not(None) & traces.c[scope].in_(values)
