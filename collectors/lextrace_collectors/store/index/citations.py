"""Which answers cite which provisions and cases."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import BigInteger, Column, Index, Table, select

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


def _place(citation: Citation) -> dict[str, Any]:
    if isinstance(citation, CaseCitation):
        return {"article_key": citation.number, "paragraph": None, "item": None}
    return {
        "article_key": citation.article_key,
        "paragraph": citation.paragraph,
        "item": citation.item,
    }
