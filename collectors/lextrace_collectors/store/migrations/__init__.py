"""Brings a store to this release's format.

A new store is made straight from the tables' definitions, which spares start-up the import of
Alembic. A test holds that the migrations in `versions/` lead to the same schema.
"""

import logging
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, func, inspect, select

from lextrace_collectors.errors import UserError
from lextrace_collectors.store.columns import metadata
from lextrace_collectors.store.database import Database

FOLDER = Path(__file__).parent
VERSIONS = sorted(path.name.partition("_")[0] for path in FOLDER.glob("versions/[0-9]*.py"))
_MIGRATION_LOCK = 0x6C6578

log = logging.getLogger(__name__)

version = Table("lextrace_version", MetaData(), Column("version_num", String(32), primary_key=True))


def upgrade(db: Database) -> None:
    with db.read() as connection:
        found = _version(db, connection)
    if db.is_sqlite:  # Only now that the file is known to be ours.
        db.use_write_ahead_log()
    if found == VERSIONS[-1]:
        return
    with db.write() as connection:
        if not db.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        found = _version(db, connection)  # Another process may have been quicker.
        if found is None:
            metadata.create_all(connection)
            version.create(connection)
            connection.execute(version.insert().values(version_num=VERSIONS[-1]))
        elif found != VERSIONS[-1]:
            log.warning("Upgrading %s from format %s to %s.", db.name, found, VERSIONS[-1])
            migrate(connection)


def migrate(connection: Connection, to: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, to)


def _version(db: Database, connection: Connection) -> str | None:
    tables = set(inspect(connection).get_table_names())
    if version.name not in tables:
        if foreign := tables if db.is_sqlite else tables & set(metadata.tables):
            raise UserError(f"{db.name} is another program's database: it has {min(foreign)!r}")
        return None
    found: str | None = connection.scalar(select(version))
    if found not in VERSIONS:
        raise UserError(f"{db.name} is in format {found}, of a newer lextrace; upgrade to open it")
    return found
