"""Sums for each quarter of an hour, so that charts cost the same however many traces there are.

Every time zone is a whole number of quarters from UTC, so the sums add up to any viewer's days.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Insert,
    Table,
    bindparam,
    cast,
    func,
    select,
)

from lextrace_collectors.store.columns import PERIOD_NS, Label, integers, metadata, required
from lextrace_collectors.store.database import Database

# The column `latency_N` counts the traces that took up to the Nth bound; the last, all longer ones.
LATENCY_BOUNDS_MS = (
    *(10, 30, 100, 200, 400, 700, 1000, 1500, 2000, 3000, 5000, 7500, 10_000),
    *(15_000, 20_000, 30_000, 45_000, 60_000, 120_000, 300_000),
)
LATENCIES = [f"latency_{index}" for index in range(len(LATENCY_BOUNDS_MS) + 1)]

Tally = tuple[str, Sequence[Any], Mapping[str, float]]  # A table, a key, and amounts to add.


def _sums(name: str, labels: Sequence[str], *amounts: Column[Any]) -> Table:
    """The first amount counts the row's members; at zero the row, and its labels, are deleted."""
    period = Column("period", BigInteger, primary_key=True)
    keys = (Column(label, Label, primary_key=True) for label in labels)
    return Table(name, metadata, period, *keys, *amounts, sqlite_with_rowid=False)


trace_activity = _sums(
    "trace_activity",
    ("sort", "service"),  # The sort is "ai" or "other".
    *integers("traces", "spans", "llm_calls", "tool_calls", "input_tokens", "output_tokens"),
    *integers("failed", "with_errors", "with_alarms", "dropped_spans", "unanalysed"),
    *integers("has_content", "mutated", "trail_lost", *LATENCIES),
    *required(Double, "duration_ms", "cost"),
)
call_activity = _sums(
    "call_activity",
    ("kind", "name", "service", "library"),  # The kind is "llm" or "tool"; a model is its name.
    *integers("calls", "failed", "input_tokens", "output_tokens", "priced"),
    *required(Double, "duration_ms", "cost"),
)
finding_activity = _sums(
    "finding_activity",
    (
        *("group_id", "rule", "kind", "severity", "culprit", "field", "tool"),
        *("release", "environment", "service", "model", "library"),
    ),
    *integers("findings", "steps"),  # One finding may stand for several calls.
)


def merged(added: Iterable[Tally], removed: Iterable[Tally] = ()) -> list[Tally]:
    """One tally for each key, without the amounts that come to nothing."""
    totals: dict[tuple[str, Sequence[Any]], dict[str, float]] = defaultdict(dict)
    for sign, given in ((1, added), (-1, removed)):
        for name, key, amounts in given:
            total = totals[name, tuple(key)]
            for amount, value in amounts.items():
                if value:
                    total[amount] = total.get(amount, 0) + sign * value
    return [(name, key, total) for (name, key), total in totals.items() if any(total.values())]


def apply(db: Database, connection: Connection, changes: Sequence[Tally]) -> None:
    for table in (trace_activity, call_activity, finding_activity):
        keys = table.primary_key.columns.keys()
        zeros = {column.name: 0 for column in table.c if not column.primary_key}
        rows = [
            {**dict(zip(keys, key, strict=True)), **zeros, **amounts}
            # In one order everywhere, so that two workers never deadlock.
            for key, amounts in sorted((k, a) for name, k, a in changes if name == table.name)
        ]
        if not rows:
            continue
        connection.execute(_adding(db, table), rows)
        members = next(iter(zeros))
        if shrunk := {row["period"] for row in rows if row[members] < 0}:
            emptied = (table.c.period == bindparam("at")) & (table.c[members] <= 0)
            connection.execute(table.delete().where(emptied), [{"at": at} for at in shrunk])


@lru_cache(12)
def _adding(db: Database, table: Table) -> Insert:
    insert = db.insert(table)
    sums = {c.name: c + insert.excluded[c.name] for c in table.c if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key.columns, set_=sums)


class Activity:
    """Each method sums its table over a time range, widened to whole quarters of an hour.

    `by` names the labels to group by; "time_ns" groups by steps of `step_ns`, which begin at
    midnight in the zone that is `offset_ns` ahead of UTC. Other keywords select by label.
    """

    def __init__(self, db: Database) -> None:
        self._db = db

    def traces(self, *by: str, **options: Any) -> list[dict[str, Any]]:
        return self._sum(trace_activity, by, **options)

    def calls(self, *by: str, **options: Any) -> list[dict[str, Any]]:
        return self._sum(call_activity, by, **options)

    def findings(self, *by: str, **options: Any) -> list[dict[str, Any]]:
        return self._sum(finding_activity, by, **options)

    def _sum(
        self,
        table: Table,
        by: Sequence[str],
        *,
        since_ns: int | None = None,
        until_ns: int | None = None,
        step_ns: int = PERIOD_NS,
        offset_ns: int = 0,
        **labels: str | Sequence[str] | None,
    ) -> list[dict[str, Any]]:
        step, offset = max(step_ns // PERIOD_NS, 1), offset_ns // PERIOD_NS
        start = (((table.c.period + offset) // step * step - offset) * PERIOD_NS).label("time_ns")
        groups = [start if name == "time_ns" else table.c[name] for name in by]
        sums = [
            cast(func.coalesce(func.sum(column), 0), column.type).label(column.name)
            for column in table.c
            if not column.primary_key
        ]
        query = select(*groups, *sums).group_by(*groups).order_by(*groups)
        if since_ns is not None:
            query = query.where(table.c.period >= since_ns // PERIOD_NS)
        if until_ns is not None:
            query = query.where(table.c.period < -(-until_ns // PERIOD_NS))
        for name, value in labels.items():
            if value is not None:
                query = query.where(table.c[name].in_([value] if isinstance(value, str) else value))
        with self._db.read() as connection:
            return [dict(row) for row in connection.execute(query).mappings()]


def latency_ms(sums: Mapping[str, Any], quantile: float) -> float | None:
    """Estimate a quantile of the durations in one row of `Activity.traces`."""
    if not sums["traces"]:
        return None
    wanted, bounds = quantile * sums["traces"], (0, *LATENCY_BOUNDS_MS)
    for low, high, name in zip(bounds, LATENCY_BOUNDS_MS, LATENCIES, strict=False):
        if sums[name] and wanted <= sums[name]:
            return float(low + (high - low) * wanted / sums[name])
        wanted -= sums[name]
    return float(bounds[-1])
