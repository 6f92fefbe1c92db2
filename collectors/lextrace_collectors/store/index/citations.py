"""Which answers cite which provisions and cases."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import BigInteger, Column, Index, Table, func, select

from lextrace.legal import CaseCitation, Citation
from lextrace_collectors.store.columns import Label, integers, metadata, required, trace_key
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index.scope import EVERYTHING, Scope
from lextrace_collectors.store.index.traces import rows_in_scope

citations = Table(
    "citations",
    metadata,
    trace_key(),
    Column("key", Label, primary_key=True),
    *required(Label, "article_key"),  # Or a case's number.
    Column("paragraph", BigInteger),
    Column("item", Label),
    *integers("start_ns"),
    Index("citations_by_article", "article_key", "start_ns"),
    sqlite_with_rowid=False,
)


def citation_rows(trace_id: str, start_ns: int, cited: Iterable[Citation]) -> list[dict[str, Any]]:
    return [
        {"trace_id": trace_id, "key": key, "start_ns": start_ns, **_place(citation)}
        for key, citation in {citation.key: citation for citation in cited}.items()
    ]


class Citations:
    def __init__(self, db: Database) -> None:
        self._db = db

    def citing(
        self,
        citation: Citation,
        scope: Scope = EVERYTHING,
        *,
        limit: int = 100,
        offset: int = 0,
    ) -> list[str]:
        """Trace ids, newest first. An article is cited by whoever cites a part of it."""
        c = citations.c
        named = [c[name] == value for name, value in _place(citation).items() if value is not None]
        query = select(c.trace_id, c.start_ns).where(*named).distinct()
        query = query.where(*rows_in_scope(scope, citations))
        query = query.order_by(c.start_ns.desc(), c.trace_id.desc()).limit(limit).offset(offset)
        with self._db.read() as connection:
            return list(connection.scalars(query))

    def first_cited(self) -> list[tuple[str, str, int]]:
        """The key and article key of all that is cited, and the start of its earliest answer."""
        c = citations.c
        query = select(c.key, c.article_key, func.min(c.start_ns)).group_by(c.article_key, c.key)
        with self._db.read() as connection:
            return [tuple(row) for row in connection.execute(query.order_by(c.article_key, c.key))]

    def with_key(self, key: str, article_key: str, since_ns: int, until_ns: int) -> list[str]:
        """The ids of the traces that cite exactly this, newest first."""
        c = citations.c
        query = select(c.trace_id).where(c.article_key == article_key, c.key == key)
        query = query.where(c.start_ns >= since_ns, c.start_ns < until_ns)
        with self._db.read() as connection:
            return list(connection.scalars(query.order_by(c.start_ns.desc(), c.trace_id.desc())))


def _place(citation: Citation) -> dict[str, Any]:
    if isinstance(citation, CaseCitation):
        return {"article_key": citation.number, "paragraph": None, "item": None}
    return {
        "article_key": citation.article_key,
        "paragraph": citation.paragraph,
        "item": citation.item,
    }
