"""`lextrace traces`"""

from lextrace_cli.moments import Since, Until, local, time_range
from lextrace_cli.opening import existing_store
from lextrace_cli.options import (
    DEFAULT_REDACTION,
    DEFAULT_STORE,
    JsonFlag,
    Limit,
    RedactionFlags,
    StoreFlags,
)
from lextrace_cli.output import print_json, print_table
from lextrace_collectors.ingest.redaction import as_stored
from lextrace_collectors.model.finding import Kind
from lextrace_collectors.store import TraceFilter


def traces(
    *,
    search: str | None = None,
    user: str | None = None,
    conversation: str | None = None,
    correlation_id: str | None = None,
    service: str | None = None,
    kind: Kind | None = None,
    since: Since = None,
    until: Until = None,
    limit: Limit = 100,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
    redaction: RedactionFlags = DEFAULT_REDACTION,
) -> None:
    """List traces, newest first.

    Parameters
    ----------
    search
        Words that must all occur in the trace, or a trace, conversation or correlation id.
    user
        Only this user's traces.
    conversation
        Only this conversation's turns.
    correlation_id
        Only traces with this correlation id.
    service
        Only this service's traces.
    kind
        Only traces with a finding of this kind.
    """
    since_ns, until_ns = time_range(since, until)
    wanted = TraceFilter(
        search=search,
        user=user,
        conversation=conversation,
        correlation_id=correlation_id,
        service=service,
        kind=kind,
        since_ns=since_ns,
        until_ns=until_ns,
    )
    with existing_store(store.location) as opened:
        found = opened.traces.find(as_stored(opened, redaction, wanted), limit=limit)
    if json:
        print_json([summary.as_json() for summary in found])
        return
    print_table(
        ("Trace", "Started", "Spans", "Errors", "Warnings", "Question"),
        [
            (
                s.trace_id[:12],
                local(s.start_ns),
                s.span_count,
                s.errors or "",
                s.warnings or "",
                (s.question or s.name)[:80],
            )
            for s in found
        ],
        empty="No traces.",
    )
