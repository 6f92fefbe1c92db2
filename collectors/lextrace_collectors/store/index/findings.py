"""Stored findings, one by one and in groups that each stand for one problem."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Column, Index, Table, Text, func, select, tuple_

from lextrace_collectors.model.finding import SEVERITIES, Finding, Kind, Severity
from lextrace_collectors.store.columns import Prose, integers, metadata, required, trace_key
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index.activity import Activity

findings = Table(
    "findings",
    metadata,
    trace_key(),
    Column("id", Text, primary_key=True),
    *required(Text, "group_id", "kind"),
    *integers("severity", "start_ns"),  # The severity's rank, worst first; the trace's start.
    *required(Prose, "body"),
    Index("findings_by_start", "start_ns"),
    Index("findings_by_group", "group_id", "start_ns"),
    Index("findings_by_kind", "kind", "start_ns"),
)


@dataclass(frozen=True, kw_only=True)
class FindingFilter:
    trace_id: str | None = None
    group_id: str | None = None
    kind: Kind | None = None
    severity: Severity | None = None  # This or worse.
    since_ns: int | None = None
    until_ns: int | None = None  # Exclusive.


class Group(msgspec.Struct, frozen=True):
    """The findings of one rule with one culprit, field and tool."""

    id: str
    rule: str
    kind: Kind
    severity: Severity
    culprit: str | None
    field: str | None
    tool: str | None
    count: int  # In the range that was asked for, as are the next two.
    releases: tuple[str, ...]
    environments: tuple[str, ...]
    first_ns: int  # Ever.
    last_ns: int


def finding_row(finding: Finding, start_ns: int) -> dict[str, Any]:
    return {
        "trace_id": finding.trace_id,
        "id": finding.id,
        "group_id": finding.group_id,
        "kind": finding.kind,
        "severity": SEVERITIES.index(finding.severity),
        "start_ns": start_ns,
        "body": json.dumps(msgspec.to_builtins(finding, str_keys=True), ensure_ascii=False),
    }


class Findings:
    def __init__(self, db: Database) -> None:
        self._db = db

    def find(
        self, wanted: FindingFilter | None = None, *, limit: int | None = None, offset: int = 0
    ) -> list[Finding]:
        """The newest trace's first, and within a trace the worst first."""
        c = findings.c
        query = select(c.body).where(*_conditions(wanted or FindingFilter()))
        query = query.order_by(c.start_ns.desc(), c.trace_id, c.severity, c.id)
        with self._db.read() as connection:
            bodies = connection.scalars(query.limit(limit).offset(offset))
            return list(map(_finding, bodies))

    def page(
        self, wanted: FindingFilter, limit: int, after: str | None
    ) -> tuple[list[Finding], str | None]:
        """A page, and the cursor to the next. Findings that arrive meanwhile shift nothing."""
        c = findings.c
        within = c.trace_id, c.severity, c.id
        query = select(c.body, c.start_ns, *within).where(*_conditions(wanted))
        if after:
            start, trace_id, rank, finding_id = after.split("-")
            start_ns = min(int(start), 2**63 - 1)
            later = tuple_(*within) > (trace_id, int(rank), finding_id)
            query = query.where(c.start_ns <= start_ns, (c.start_ns < start_ns) | later)
        with self._db.read() as connection:
            query = query.order_by(c.start_ns.desc(), *within).limit(limit + 1)
            rows = connection.execute(query).all()
        cursor = "-".join(map(str, rows[limit - 1][1:])) if len(rows) > limit else None
        return [_finding(row.body) for row in rows[:limit]], cursor

    def groups(self, wanted: FindingFilter | None = None, *, limit: int = 200) -> list[Group]:
        """The worst first, then the largest. `trace_id` does not apply."""
        wanted = wanted or FindingFilter()
        identity = ("group_id", "rule", "kind", "severity", "culprit", "field", "tool")
        parts: dict[str, list[dict[str, Any]]] = {}
        for row in Activity(self._db).findings(
            *identity,
            "release",
            "environment",
            since_ns=wanted.since_ns,
            until_ns=wanted.until_ns,
            group_id=wanted.group_id,
            kind=wanted.kind,
            severity=SEVERITIES[: SEVERITIES.index(wanted.severity or "info") + 1],
        ):
            parts.setdefault(row["group_id"], []).append(row)
        ranked = sorted(parts.values(), key=_rank)[:limit]
        return [self._group(rows) for rows in ranked]

    def _group(self, rows: list[dict[str, Any]]) -> Group:
        row = rows[0]
        ends = (
            select(end(findings.c.start_ns)).where(findings.c.group_id == row["group_id"])
            for end in (func.min, func.max)
        )
        with self._db.read() as connection:
            first, last = connection.execute(select(*(e.scalar_subquery() for e in ends))).one()
        return Group(
            id=row["group_id"],
            rule=row["rule"],
            kind=row["kind"],
            severity=SEVERITIES[_rank(rows)[0]],
            culprit=row["culprit"] or None,
            field=row["field"] or None,
            tool=row["tool"] or None,
            count=-_rank(rows)[1],
            releases=tuple(sorted({part["release"] for part in rows} - {""})),
            environments=tuple(sorted({part["environment"] for part in rows} - {""})),
            first_ns=first or 0,
            last_ns=last or 0,
        )


def _finding(body: str) -> Finding:
    return msgspec.convert(json.loads(body), Finding)


def _rank(rows: list[dict[str, Any]]) -> tuple[int, int]:
    worst = min(SEVERITIES.index(row["severity"]) for row in rows)
    return worst, -sum(row["findings"] for row in rows)


def _conditions(wanted: FindingFilter) -> Iterator[Any]:
    for name in ("trace_id", "group_id", "kind"):
        if value := getattr(wanted, name):
            yield findings.c[name] == value
    if wanted.severity:
        yield findings.c.severity <= SEVERITIES.index(wanted.severity)
    if wanted.since_ns is not None:
        yield findings.c.start_ns >= wanted.since_ns
    if wanted.until_ns is not None:
        yield findings.c.start_ns < wanted.until_ns
