"""`lextrace keys`: API keys for sending and reading traces."""

import getpass
import sys

from cyclopts import App

from lextrace_cli.moments import iso, local
from lextrace_cli.opening import existing_store
from lextrace_cli.options import DEFAULT_STORE, JsonFlag, StoreFlags
from lextrace_cli.output import one_line, print_json, print_table
from lextrace_collectors.server import keys
from lextrace_collectors.server.keys import Scope
from lextrace_collectors.store import Store

app = App(name="keys", help="Create, list and revoke API keys.")


@app.command
def create(name: str, *, scope: Scope = "ingest", store: StoreFlags = DEFAULT_STORE) -> None:
    """Print a new key. From the first key on, the collector and the read API require one.

    Parameters
    ----------
    name
        What the key is for, such as the name of the service that will use it.
    scope
        Whether it sends traces or reads them.
    """
    with Store(store.location) as opened:
        print(keys.create(opened, name, scope, getpass.getuser()))
        print(
            f"This key is not shown again. Collectors on {opened.name} now require a key, "
            "sent as `Authorization: Bearer KEY`.",
            file=sys.stderr,
        )


@app.command(name="list")
def list_(*, json: JsonFlag = False, store: StoreFlags = DEFAULT_STORE) -> None:
    """List keys, revoked ones included."""
    with existing_store(store.location) as opened:
        found = keys.all_keys(opened)
    if json:
        print_json(
            [
                {"id": key.id, "name": key.name, "scope": key.scope}
                | {"created": iso(key.created_ns), "revoked": iso(key.revoked_ns)}
                for key in found
            ]
        )
        return
    print_table(
        ("Id", "Scope", "Created", "Revoked", "Name"),
        [(k.id, k.scope, local(k.created_ns), local(k.revoked_ns), k.name) for k in found],
        empty="No keys.",
    )


@app.command
def revoke(key: str, *, store: StoreFlags = DEFAULT_STORE) -> None:
    """Revoke a key, at once and on every collector.

    Parameters
    ----------
    key
        Its id or its name.
    """
    with existing_store(store.location) as opened:
        revoked = keys.revoke(opened, key, getpass.getuser())
    print(f"Revoked {revoked.id} ({one_line(revoked.name)}).")
