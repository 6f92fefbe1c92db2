"""The n-gram index. It only narrows a search; the stored words decide each match."""

from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import ColumnElement, Connection, Text, and_, column, event, func, table, text
from sqlalchemy.dialects.postgresql import ARRAY

from lextrace_collectors.store.columns import metadata
from lextrace_collectors.store.index.searchable import grams, holders, pairs, syllables

_MOST_GRAMS, _MOST_PAIRS = 48, 2

# Rows are numbered by their trace's position, so that SQLite finds the newest matches first.
index = table("search_index", column("rowid"), column("grams"), column("search_index"))

_CREATE = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_index USING fts5"
        "(grams, content='', columnsize=0, detail=none, tokenize=ascii)"
    ],
    "postgresql": [
        "CREATE TABLE search_index (rowid bigint PRIMARY KEY, grams text[] NOT NULL)",
        "CREATE INDEX search_by_gram ON search_index USING gin (grams)",
    ],
}
_ADD = {
    "sqlite": "INSERT INTO search_index (rowid, grams) VALUES (:position, :grams)",
    "postgresql": "INSERT INTO search_index VALUES (:position, string_to_array(:grams, ' '))",
}
_REMOVE = {
    "sqlite": "INSERT INTO search_index (search_index, rowid, grams)"
    " VALUES ('delete', :position, :grams)",
    "postgresql": "DELETE FROM search_index WHERE rowid = :position",
}


@event.listens_for(metadata, "after_create")
def _create(_target: object, connection: Connection, **_options: object) -> None:
    for statement in _CREATE[connection.dialect.name]:
        connection.exec_driver_sql(statement)


def entry(words: str) -> str:
    """Changing this takes a migration that rebuilds the index, or `remove` corrupts it."""
    each = [_usual(w) if len(w) <= _LONGEST_USUAL else _spelt(w) for w in words.split(" ")]
    return " ".join([*filter(None, each), *syllables(words)])


def _spelt(word: str) -> str:
    return " ".join([*grams(word), *pairs(word)])


# A field's vocabulary is small, so most words have been met before. Long ones are ids or data.
_usual = lru_cache(8192)(_spelt)
_LONGEST_USUAL = 40


def add(connection: Connection, entries: Mapping[int, str]) -> None:
    _write(connection, _ADD, entries)


def remove(connection: Connection, entries: Mapping[int, str]) -> None:
    """SQLite's index keeps no copy of an entry, so it must be told what to forget."""
    _write(connection, _REMOVE, entries)


def _write(connection: Connection, sql: Mapping[str, str], entries: Mapping[int, str]) -> None:
    if entries:  # In order, since FTS5 writes a new segment whenever a row number goes down.
        rows = [{"position": at, "grams": entries[at]} for at in sorted(entries)]
        connection.execute(text(sql[connection.dialect.name]), rows)


def may_hold(terms: Collection[str], *, is_sqlite: bool) -> ColumnElement[Any] | None:
    """The rows that can have every term; None if the index cannot tell."""
    pieces = {piece for term in terms for piece in grams(term) or syllables(term)}
    needed = sorted(pieces, reverse=True)[:_MOST_GRAMS]
    short = [term for term in terms if pairs(term) == [term]][:_MOST_PAIRS]
    if not (needed or short):
        return None
    return has_all(needed, [holders(pair) for pair in short], is_sqlite=is_sqlite)


def has_all(
    wanted: Collection[str], choices: Iterable[Collection[str]] = (), *, is_sqlite: bool
) -> ColumnElement[Any]:
    """Each of `wanted`, and at least one gram of each of the `choices`."""
    if is_sqlite:
        groups = [*([gram] for gram in wanted), *choices]
        either = (" OR ".join(f'"{gram}"' for gram in group) for group in groups)
        return index.c.search_index.op("MATCH")(" AND ".join(f"({one})" for one in either))
    tests = [("@>", wanted)] * bool(wanted) + [("&&", choice) for choice in choices]
    return and_(*(index.c.grams.op(test, is_comparison=True)(_array(g)) for test, g in tests))


def _array(listed: Collection[str]) -> ColumnElement[Any]:
    return func.string_to_array(" ".join(listed), " ", type_=ARRAY(Text))
