"""Alembic runs this, inside the transaction that `migrate` was given."""

from alembic import context

from lextrace_collectors.store.migrations import version

context.configure(connection=context.config.attributes["connection"], version_table=version.name)
context.run_migrations()
