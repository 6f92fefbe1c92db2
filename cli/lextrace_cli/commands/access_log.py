"""`lextrace access-log`"""

import re

from lextrace_cli.moments import Since, Until, iso, local, time_range
from lextrace_cli.opening import existing_store
from lextrace_cli.options import DEFAULT_STORE, JsonFlag, Limit, StoreFlags
from lextrace_cli.output import print_json, print_table


def access_log(
    *,
    trace: str | None = None,
    actor: str | None = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 100,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
) -> None:
    """List who viewed or exported traces, newest first.

    Parameters
    ----------
    trace
        Only this trace. An erased trace needs its whole id.
    actor
        Only this person's e-mail address, or key:NAME for an API key.
    since
        Only entries from this local date or time on, or this recent: 7d, 12h, 30m.
    until
        Only entries up to this time, or this day's end.
    """
    since_ns, until_ns = time_range(since, until)
    with existing_store(store.location) as opened:
        if trace and not re.fullmatch("[0-9a-f]{32}", trace):
            trace = opened.traces.resolve(trace)
        found = opened.access_log.find(
            trace_id=trace, actor=actor, since_ns=since_ns, until_ns=until_ns, limit=limit
        )
    if json:
        print_json(
            [
                {"time": iso(entry.time_ns), "actor": entry.actor}
                | {"action": entry.action, "trace_id": entry.trace_id or None}
                for entry in found
            ]
        )
        return
    print_table(
        ("Time", "Trace", "Action", "Who"),
        [(local(e.time_ns), e.trace_id[:12], e.action, e.actor) for e in found],
        empty="Nothing is logged. Views are logged where people sign in or use a key.",
    )
