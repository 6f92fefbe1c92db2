"""Indexes that keep the review queue, matters and short searches quick in a large store."""

import sqlalchemy as sa
from alembic import context, op

from lextrace_collectors.store.index import search

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _index_traces()
    _rebuild_search()


def _index_traces() -> None:
    known = sa.text('"matter" IS NOT NULL')
    op.create_index(
        "traces_by_matter",
        "traces",
        ["matter", "position"],
        sqlite_where=known,
        postgresql_where=known,
    )
    alarmed = sa.text("errors + warnings > 0")
    op.create_index(
        "traces_worst_first",
        "traces",
        [sa.text("errors DESC"), sa.text("warnings DESC"), "position"],
        sqlite_where=alarmed,
        postgresql_where=alarmed,
    )


def _rebuild_search() -> None:
    """With today's entries, since SQLite must be told each one exactly in order to forget it."""
    db, connection = context.config.attributes["database"], op.get_bind()
    db.clear_search(connection)
    stored = sa.text(
        "SELECT position, words FROM traces JOIN trace_details USING (trace_id) ORDER BY position"
    )
    for some in connection.execute(stored.execution_options(yield_per=200)).partitions():
        db.add_search(connection, {position: search.entry(words) for position, words in some})
