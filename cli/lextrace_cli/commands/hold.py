"""`lextrace hold`: legal holds, which block erasure and retention."""

import getpass
import sys

from cyclopts import App

from lextrace_cli.moments import iso, local
from lextrace_cli.opening import existing_store
from lextrace_cli.options import (
    DEFAULT_REDACTION,
    DEFAULT_STORE,
    JsonFlag,
    RedactionFlags,
    StoreFlags,
)
from lextrace_cli.output import print_json, print_table
from lextrace_cli.subjects import NOBODY, Subject
from lextrace_collectors.analysis.erasing import HOW_TO_FIND, place_hold

app = App(name="hold", help="Place, list and lift legal holds.")


@app.command
def place(
    *,
    subject: Subject = NOBODY,
    reason: str = "",
    store: StoreFlags = DEFAULT_STORE,
    redaction: RedactionFlags = DEFAULT_REDACTION,
) -> None:
    """Keep traces from being erased, including those that arrive later.

    Parameters
    ----------
    reason
        Why they must be kept.
    """
    with existing_store(store.location) as opened:
        scope, values = subject.resolve(opened, redaction)
        hold_id = place_hold(opened, scope, values, getpass.getuser(), reason)
        covered = opened.holds.count_covered(hold_id)
    print(f"Placed hold {hold_id}. Traces that it covers now: {covered:,}.")
    if not covered:
        print(HOW_TO_FIND, file=sys.stderr)


@app.command(name="list")
def list_(*, json: JsonFlag = False, store: StoreFlags = DEFAULT_STORE) -> None:
    """List the holds that stand."""
    with existing_store(store.location) as opened:
        holds = opened.holds.standing()
    if json:
        print_json(
            [
                {"id": h.id, h.scope: h.values[0], "reason": h.reason, "by": h.actor}
                | {"placed": iso(h.placed_ns)}
                for h in holds
            ]
        )
        return
    print_table(
        ("Id", "Placed", "By", "Covers", "Reason"),
        [(h.id, local(h.placed_ns), h.actor, f"{h.scope} {h.values[0]}", h.reason) for h in holds],
        empty="No holds.",
    )


@app.command
def lift(hold_id: str, /, *, store: StoreFlags = DEFAULT_STORE) -> None:
    """Lift a hold. The record that it stood is kept.

    Parameters
    ----------
    hold_id
        Its id, or the start of it.
    """
    with existing_store(store.location) as opened:
        print(f"Lifted hold {opened.holds.lift(hold_id, getpass.getuser()).id}.")
