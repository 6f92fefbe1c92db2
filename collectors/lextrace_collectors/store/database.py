"""Connections and transactions, alike on SQLite and PostgreSQL."""

import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from lextrace_collectors.errors import StoreUnavailable, UserError

PATIENCE_SECONDS = 5  # Half of an exporter's default time-out, so that it hears "try again".


class Database:
    def __init__(self, location: str) -> None:
        self.is_sqlite = "://" not in location
        self.path = Path(location).expanduser().absolute() if self.is_sqlite else None
        self.engine = _sqlite(self.path) if self.path else _postgresql(location)
        # For messages: a password may stand in the URL's user part or in its query.
        self.name = str(self.path or self.engine.url.set(query={}, drivername="postgresql"))
        # Whose hash chain it extends. SQLite has one writer at a time, so one chain serves.
        self.writer = "main" if self.is_sqlite else secrets.token_hex(8)
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StoreUnavailable(f"the store {self.name} is unavailable: {cause}") from error
        except exc.DatabaseError as error:
            if getattr(error.orig, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise StoreUnavailable(f"cannot use {self.name}: {error.orig}") from error
            raise

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Reads that all see one moment, and that put up with text which is no longer UTF-8."""
        with self.read() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                yield connection
                return
            driver: Any = connection.connection.driver_connection
            driver.text_factory = lambda stored: stored.decode(errors="surrogateescape")
            try:
                connection.exec_driver_sql("BEGIN")
                yield connection
            finally:
                driver.text_factory = str

    @contextmanager
    def write(self, *, durable: bool = True, alone: bool = False) -> Iterator[Connection]:
        """One transaction. A power cut may undo one that is not durable, but only as a whole.

        No other runs beside one that is `alone`, so none can slip past an erasure.
        """
        with self._turn_to_write(), self.read() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
                connection.exec_driver_sql(f"SELECT {lock}(1818589300, 1)")
                if not durable:
                    connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection
            connection.commit()

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def use_write_ahead_log(self) -> None:
        """Lets readers and a writer work at once. The file remembers it; a backup may not."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                with self.read() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                return
            except StoreUnavailable:  # SQLite does not wait for this one lock by itself.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """SQLite makes waiting writers poll; a lock wakes this process's threads at once."""
        if not self.is_sqlite:
            yield
            return
        if not self._writer.acquire(timeout=PATIENCE_SECONDS):
            raise StoreUnavailable(f"the store {self.name} is unavailable: it is busy")
        try:
            yield
        finally:
            self._writer.release()


def _sqlite(path: Path) -> Engine:
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # Traces hold privileged facts.
    except OSError as error:
        raise UserError(f"cannot create the store {path}: {error.strerror}") from error
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": PATIENCE_SECONDS, "isolation_level": None},
        hide_parameters=True,
        max_overflow=-1,
        pool_use_lifo=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.execute("PRAGMA secure_delete=ON")
        connection.execute("PRAGMA wal_autocheckpoint=8000")
        connection.execute("PRAGMA journal_size_limit=67108864")

    return engine


def _postgresql(location: str) -> Engine:
    scheme = location.partition("://")[0]
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise UserError(f"a store is an SQLite file or a postgresql:// URL, not {scheme}://")
    try:
        url = make_url(location).set(drivername="postgresql+psycopg")
    except (ValueError, exc.ArgumentError) as error:
        raise UserError("the store's URL is not like postgresql://user@host:port/name") from error
    return create_engine(
        url,
        connect_args={"connect_timeout": PATIENCE_SECONDS, "client_encoding": "utf8"},
        hide_parameters=True,
        pool_pre_ping=True,
        pool_timeout=PATIENCE_SECONDS,
    )
