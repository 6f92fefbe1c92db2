"""The digests that the chains promise, on disk, so that a large store needs no more memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from lextrace_collectors.errors import UserError


class ExpectedDigests:
    def __init__(self, scratch: sqlite3.Connection) -> None:
        self._scratch = scratch
        scratch.execute("PRAGMA cache_size=-16384")
        scratch.execute("PRAGMA journal_mode=OFF")
        scratch.execute("CREATE TABLE expected (digest PRIMARY KEY, trace_id) WITHOUT ROWID")

    def add(self, entries: Iterable[tuple[str, bytes]]) -> None:
        """Each is a trace id and a digest."""
        self._scratch.executemany("REPLACE INTO expected (trace_id, digest) VALUES (?, ?)", entries)

    def pop(self, digest: object) -> str | None:
        """The trace that it belongs to. A damaged row may hold anything in place of a digest."""
        if not isinstance(digest, bytes):
            return None
        take = "DELETE FROM expected WHERE digest = ? RETURNING trace_id"
        return next((str(row[0]) for row in self._scratch.execute(take, [digest]).fetchall()), None)

    def traces_left(self) -> Iterator[str]:
        return (row[0] for row in self._scratch.execute("SELECT trace_id FROM expected"))


@contextmanager
def expected_digests() -> Iterator[ExpectedDigests]:
    scratch = sqlite3.connect("")  # A temporary file, which is made only if the cache overflows.
    try:
        yield ExpectedDigests(scratch)
    except sqlite3.OperationalError as error:
        raise UserError(f"verifying needs room in the temporary folder: {error}") from error
    finally:
        scratch.close()
