"""Alerts that are owed or were sent: one for each group, episode and destination."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, ColumnElement, Table, Text, select

from lextrace_collectors.store.columns import integers, metadata
from lextrace_collectors.store.database import Database

outbox = Table(
    "outbox",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("group_id", "episode", "target")),
    *integers("attempts"),
    Column("due_ns", BigInteger),  # None once it is delivered or given up.
)


class Alert(NamedTuple):
    group_id: str
    episode: str
    target: str
    attempts: int = 0


class Deliveries:
    def __init__(self, db: Database) -> None:
        self._db = db

    def owe(self, alerts: Sequence[Alert]) -> None:
        """Those that are known already stay as they are."""
        if alerts:
            rows = [{**alert._asdict(), "due_ns": 0} for alert in sorted(alerts)]
            with self._db.write() as connection:
                connection.execute(self._db.insert(outbox).on_conflict_do_nothing(), rows)

    def due(self, targets: Sequence[str]) -> list[Alert]:
        query = select(*outbox.c[Alert._fields]).where(outbox.c.due_ns <= time.time_ns())
        with self._db.read() as connection:
            rows = connection.execute(query.where(outbox.c.target.in_(targets)))
            return [Alert._make(row) for row in rows]

    def claim(self, alert: Alert, retry_seconds: float) -> bool:
        """Books the retry before the attempt, so a crash loses nothing and one worker wins."""
        due_ns = time.time_ns() + int(retry_seconds * 1e9)
        unclaimed = outbox.update().where(*_same(alert), outbox.c.attempts == alert.attempts)
        with self._db.write() as connection:
            claimed = unclaimed.values(attempts=alert.attempts + 1, due_ns=due_ns)
            return connection.execute(claimed).rowcount == 1

    def put_off(self, target: str, seconds: float) -> None:
        """Every alert that is owed to this destination."""
        due_ns = time.time_ns() + int(seconds * 1e9)
        sooner = outbox.update().where(outbox.c.target == target, outbox.c.due_ns < due_ns)
        with self._db.write() as connection:
            connection.execute(sooner.values(due_ns=due_ns))

    def settle(self, alert: Alert) -> None:
        with self._db.write() as connection:
            connection.execute(outbox.update().where(*_same(alert)).values(due_ns=None))


def _same(alert: Alert) -> list[ColumnElement[bool]]:
    return [column == getattr(alert, column.name) for column in outbox.primary_key]
