"""Who viewed or exported which trace.

Entries are records about no one trace: they stay out of its bundle, and outlive its erasure.
"""

import json
import secrets

from msgspec import Struct
from sqlalchemy import select

from lextrace_collectors.store.columns import storable
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.ledger.records import Record, Records, records

KIND = "access"


class Access(Struct, frozen=True):
    time_ns: int
    actor: str
    action: str  # "view", "list", or what was exported.
    trace_id: str  # Empty for a list that the API gave.


def _entry(actor: str, action: str, trace_id: str) -> Record:
    entry_id = f"{KIND}{trace_id}x{secrets.token_hex(8)}"  # Keeps a trace's entries together.
    return Record("", KIND, {"action": action, "trace_id": trace_id}, actor, entry_id)


class AccessLog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, actor: str, action: str, *trace_ids: str) -> None:
        """One entry for each trace, or a single one that names none."""
        Records(self._db).add(*(_entry(actor, action, key) for key in trace_ids or [""]))

    def find(
        self,
        *,
        trace_id: str | None = None,
        actor: str | None = None,
        since_ns: int | None = None,
        until_ns: int | None = None,
        limit: int | None = None,
    ) -> list[Access]:
        """Newest first."""
        c = records.c
        query = select(c.created_ns, c.actor, c.body).order_by(c.created_ns.desc()).limit(limit)
        if trace_id:
            first, last = f"{KIND}{trace_id}x", f"{KIND}{trace_id}y"
            query = query.where(c.trace_id == "", c.id.between(first, last))
        else:
            query = query.where(c.kind == KIND)
        if actor:
            query = query.where(c.actor == storable(actor))
        if since_ns is not None:
            query = query.where(c.created_ns >= since_ns)
        if until_ns is not None:
            query = query.where(c.created_ns < until_ns)
        with self._db.read() as connection:
            rows = connection.execute(query)
            return [Access(time_ns, who, **json.loads(body)) for time_ns, who, body in rows]
