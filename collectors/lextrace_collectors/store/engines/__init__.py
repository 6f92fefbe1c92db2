"""One file for each database, with all that is particular to it."""

from lextrace_collectors.store.database import Database
from lextrace_collectors.store.engines.postgresql import PostgreSQL
from lextrace_collectors.store.engines.sqlite import SQLite


def connect(location: str, *, create: bool = True, read_only: bool = False) -> Database:
    if "://" in location:
        return PostgreSQL(location)
    return SQLite(location, create=create, read_only=read_only)
