"""The answers that await a reviewer."""

from typing import Any

from sqlalchemy import ColumnElement, Select, select

from lextrace_collectors.model.finding import SEVERITIES
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index.findings import FAULTS, findings
from lextrace_collectors.store.index.scope import Scope
from lextrace_collectors.store.index.traces import FLAGGED, WORST_FIRST, details, in_scope, traces
from lextrace_collectors.store.ledger.records import records

SIGN_OFF = "sign_off"


class ReviewQueue:
    """Each method gives trace ids."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def flagged(self, scope: Scope, *, limit: int, offset: int = 0) -> list[str]:
        """Answers with an alarm or a hint that no sign-off saw: worst first, then oldest."""
        c = traces.c
        # A sign-off's body lists the ids of the findings that it saw.
        seen = _signed_off(findings.c.trace_id).where(
            self._db.contains(records.c.body, findings.c.id)
        )
        unseen = select(findings.c.id).where(
            findings.c.trace_id == c.trace_id,
            (findings.c.severity < SEVERITIES.index("info")) | findings.c.is_hint,
            FAULTS,
            ~seen.exists(),
        )
        query = _answers().where(*in_scope(scope, c.position + 0))
        query = query.where(FLAGGED, unseen.exists()).order_by(*WORST_FIRST)
        return self._ids(query.limit(limit).offset(offset))

    def sample(self, scope: Scope, lot: str, size: int) -> list[str]:
        """Unflagged, unreviewed answers whose ids follow `lot`. Ids are random, so these are."""
        c = traces.c
        # Adding 0 keeps the planner on the index of ids, where it can stop early.
        query = _answers().where(*in_scope(scope, c.position + 0))
        query = query.where(c.errors + c.warnings + c.hints == 0, ~_signed_off(c.trace_id).exists())
        query = query.order_by(c.trace_id).limit(size)
        drawn = self._ids(query.where(c.trace_id >= lot))
        if len(drawn) < size:
            drawn += self._ids(query.where(c.trace_id < lot))
        return drawn[:size]

    def _ids(self, query: Select[Any]) -> list[str]:
        with self._db.read() as connection:
            return list(connection.scalars(query))


def _answers() -> Select[Any]:
    answered = (details.c.trace_id == traces.c.trace_id) & details.c.answer.is_not(None)
    return select(traces.c.trace_id).where(select(details.c.trace_id).where(answered).exists())


def _signed_off(trace_id: ColumnElement[str]) -> Select[Any]:
    # Joining "" to the kind keeps SQLite on the trace's own records.
    own = (records.c.trace_id == trace_id) & (records.c.kind + "" == SIGN_OFF)
    return select(records.c.id).where(own).correlate_except(records)
