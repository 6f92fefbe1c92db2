"""Legal holds. While one stands, nothing that it covers is erased, by hand or by age."""

import json
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from sqlalchemy import Connection, select

from lextrace_collectors.errors import UserError
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.ledger.records import Record, Records, records

KIND = "hold"
Scope = Literal["trace_id", "conversation", "user", "matter"]


class Hold(Struct, frozen=True):
    id: str
    scope: Scope
    values: tuple[str, ...]  # One name, as it was typed and as redaction would store it.
    reason: str
    actor: str
    placed_ns: int


class Holds:
    def __init__(self, db: Database) -> None:
        self._db = db

    def place(self, scope: Scope, values: Sequence[str], reason: str, actor: str) -> str:
        """Returns its id. It also covers traces that arrive later."""
        body = {"scope": scope, "values": list(values), "reason": reason}
        Records(self._db).add(record := Record("", KIND, body, actor))
        return record.id

    def lift(self, given: str, actor: str) -> Hold:
        named = [hold for hold in self.standing() if len(given) > 3 and hold.id.startswith(given)]
        if len(named) != 1:
            raise UserError(f"{given} is not the id of one hold; `lextrace hold list` shows them")
        Records(self._db).add(Record("", KIND, {"lifts": named[0].id}, actor))
        return named[0]

    def standing(self) -> list[Hold]:
        with self._db.read() as connection:
            return standing(connection)


def standing(connection: Connection) -> list[Hold]:
    """Oldest first."""
    query = select(records).where(records.c.kind == KIND).order_by(records.c.created_ns)
    rows = [(row, json.loads(row.body)) for row in connection.execute(query)]
    lifted = {body.get("lifts") for _, body in rows}
    return [
        Hold(r.id, body["scope"], tuple(body["values"]), body["reason"], r.actor, r.created_ns)
        for r, body in rows
        if "scope" in body and r.id not in lifted
    ]
