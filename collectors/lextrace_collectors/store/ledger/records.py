"""What people and look-ups add to a trace, such as reviews: append-only and never rebuilt."""

import hashlib
import json
import os
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from msgspec import Struct, field
from sqlalchemy import (
    Column,
    Connection,
    Index,
    LargeBinary,
    Select,
    Table,
    Text,
    bindparam,
    select,
)

from lextrace_collectors.store.columns import (
    integers,
    metadata,
    parts,
    required,
    storable,
    trace_key,
)
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.ledger import chain

ERASURE = "erasure"  # The kind and the id of a tombstone.

records = Table(
    "records",
    metadata,
    trace_key(),
    Column("id", Text, primary_key=True),
    *required(Text, "kind", "actor"),
    *integers("created_ns"),
    *required(LargeBinary, "salt", "digest"),
    *required(Text, "body"),
    Index("records_by_kind", "kind", "created_ns"),
)


_ERASED = select(records.c.trace_id).where(
    records.c.id == ERASURE, records.c.trace_id.in_(bindparam("ids", expanding=True))
)


class Record(Struct, frozen=True):
    trace_id: str  # Empty for a record about no one trace.
    kind: str
    body: Mapping[str, Any]
    actor: str = ""
    id: str = field(default_factory=lambda: secrets.token_hex(12))  # A repeated id is dropped.
    created_ns: int = field(default_factory=time.time_ns)


def record_digest(row: Mapping[Any, Any]) -> bytes:
    """Covers every other column. Once the salt is erased, it reveals nothing of the content."""
    fields = [row[name] for name in ("trace_id", "id", "kind", "actor", "created_ns", "body")]
    return hashlib.sha256(row["salt"] + json.dumps(fields).encode()).digest()


class Records:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, *added: Record) -> None:
        with self._db.write() as connection:
            append(self._db, connection, added)

    def find(
        self, kind: str | None = None, trace_id: str | None = None, limit: int | None = None
    ) -> list[Record]:
        """Newest first."""
        query = select(records).order_by(records.c.created_ns.desc(), records.c.id).limit(limit)
        if kind is not None:
            # Joined to "", the kind's index cannot lure SQLite away from one trace's records.
            query = query.where((records.c.kind + "" if trace_id else records.c.kind) == kind)
        if trace_id is not None:
            query = query.where(records.c.trace_id == trace_id)
        return self._read(query)

    def of(self, trace_ids: Collection[str]) -> list[Record]:
        """These traces' records, oldest first."""
        query = select(records).where(records.c.trace_id.in_(trace_ids))
        return self._read(query.order_by(records.c.created_ns, records.c.id)) if trace_ids else []

    def shared(self, ids: Collection[str]) -> list[Record]:
        """Records about no one trace, by id."""
        query = select(records).where(records.c.trace_id == "")
        return [
            r
            for part in parts(sorted(ids))
            for r in self._read(query.where(records.c.id.in_(part)))
        ]

    def _read(self, query: Select[Any]) -> list[Record]:
        with self._db.read() as connection:
            return [
                Record(r.trace_id, r.kind, json.loads(r.body), r.actor, r.id, r.created_ns)
                for r in connection.execute(query)
            ]


def append(db: Database, connection: Connection, added: Sequence[Record]) -> None:
    """The one way in, for use at the end of a larger transaction. An erased trace takes none."""
    gone = erased(connection, {record.trace_id for record in added} - {""})
    if rows := [_row(record) for record in added if record.trace_id not in gone]:
        insert = db.insert(records).on_conflict_do_nothing()
        stored = connection.execute(insert.returning(records.c.trace_id, records.c.digest), rows)
        chain.extend(db, connection, [(row.trace_id, row.digest) for row in stored])


def erased(connection: Connection, trace_ids: Collection[str]) -> set[str]:
    return {key for part in parts(trace_ids) for key in connection.scalars(_ERASED, {"ids": part})}


def _row(record: Record) -> dict[str, Any]:
    row = {
        "trace_id": record.trace_id,
        "id": record.id,
        "kind": record.kind,
        "actor": storable(record.actor),
        "created_ns": record.created_ns,
        "salt": os.urandom(16),
        "body": storable(json.dumps(record.body, ensure_ascii=False)),
    }
    row["digest"] = record_digest(row)
    return row
