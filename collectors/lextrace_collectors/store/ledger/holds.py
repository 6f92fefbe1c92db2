"""Legal holds. While one stands, nothing that it covers is erased, by hand or by age."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, false, func, or_, select

from lextrace_collectors.errors import UserError
from lextrace_collectors.model.owner import AFTER
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.ledger.ownership import custody, named_by, owners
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

    def count_covered(self, hold_id: str) -> int:
        with self._db.read() as connection:
            hold = [each for each in standing(connection) if each.id == hold_id]
            covered = or_(false(), *covering(hold, custody.c.trace_id))
            return connection.scalar(select(func.count()).select_from(custody).where(covered)) or 0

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


def covering(holds: Sequence[Hold], trace_id: ColumnElement[str]) -> Iterator[ColumnElement[bool]]:
    """Conditions, of which a held trace meets one. A hold on any of a trace's owners wins."""
    for scope in sorted({hold.scope for hold in holds}):
        values = [value for hold in holds if hold.scope == scope for value in hold.values]
        yield trace_id.in_(values if scope == "trace_id" else named_by(scope, values))
        if scope in ("user", "matter"):
            yield trace_id.in_(_unnamed_turns(scope, values))


def _unnamed_turns(kind: str, names: Sequence[str]) -> Select[Any]:
    """The other turns of a client's conversations, unless they name someone else."""

    def also_named(what: str) -> Select[Any]:
        beside = owners.alias()
        theirs = (beside.c.trace_id.in_(named_by(each, names)) for each in (kind, AFTER[kind]))
        return select(beside.c.name).where(beside.c.kind == what, or_(*theirs))

    turn, other = owners.alias(), owners.alias()
    someone_else = select(other.c.name).where(
        other.c.trace_id == turn.c.trace_id,
        (other.c.kind == kind)
        | ((other.c.kind == "user") & other.c.name.not_in(also_named("user"))),
    )
    return select(turn.c.trace_id).where(
        turn.c.kind == "conversation",
        turn.c.name.in_(also_named("conversation")),
        ~someone_else.exists(),
    )
