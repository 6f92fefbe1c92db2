"""Indexes that keep the audit, the review queue, matters and search quick in a large store."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ENTRY_BYTES = 48  # A trace id, then a digest.


def upgrade() -> None:
    _index_traces()
    _index_links()
    _index_syllables()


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


def _index_links() -> None:
    mentions = op.create_table(
        "mentions",
        sa.Column("trace_id", sa.Text(), primary_key=True),
        sa.Column("writer", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), primary_key=True),
        sqlite_with_rowid=False,
    )
    connection = op.get_bind()
    links = sa.text("SELECT writer, number, entries FROM links").execution_options(yield_per=200)
    for some in connection.execute(links).partitions():
        rows = [
            {"trace_id": trace.hex(), "writer": writer, "number": number}
            for writer, number, packed in some
            # A link that was tampered with must not keep the store from opening.
            if isinstance(packed, bytes) and isinstance(number, int)
            for trace in {packed[at : at + 16] for at in range(0, len(packed), ENTRY_BYTES)}
            if any(trace)
        ]
        if rows:
            connection.execute(mentions.insert(), rows)


def _index_syllables() -> None:
    connection = op.get_bind()
    add = {
        # An index without content takes a second row of one number as more words of the first.
        "sqlite": "INSERT INTO search_index (rowid, grams) VALUES (:position, :more)",
        "postgresql": "UPDATE search_index SET grams = grams || string_to_array(:more, ' ')"
        " WHERE rowid = :position",
    }[connection.dialect.name]
    stored = sa.text(
        "SELECT position, words FROM traces JOIN trace_details USING (trace_id) ORDER BY position"
    ).execution_options(yield_per=200)
    for some in connection.execute(stored).partitions():
        rows = [
            {"position": position, "more": " ".join(c for c in set(words) if not c.isascii())}
            for position, words in some
        ]
        connection.execute(sa.text(add), rows)
