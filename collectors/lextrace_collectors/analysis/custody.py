"""Reads whose each trace is into the ledger, with analysis or without it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from lextrace_collectors.dialects.owners import owners
from lextrace_collectors.ingest.otlp.evidence import each_record
from lextrace_collectors.model.owner import Owner, composed
from lextrace_collectors.model.span import Evidence, Log, Segment, Span
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import Store, parts
from lextrace_collectors.store.ledger.ownership import Custody

BATCH = 200


def custody_of(evidence: Evidence, trace: Trace | None, segments: int) -> Custody:
    """For evidence that analysis has read anyway. There is no trace until a span has arrived."""
    named = owners([*evidence.spans, *evidence.logs])
    if trace is None:
        return Custody(evidence.trace_id, named, segments, 0, is_ai=False)
    shown = (
        Owner("user", trace.user or ""),
        Owner("matter", trace.matter or ""),
        Owner("conversation", trace.conversation or ""),
    )
    named |= {Owner(kind, composed(name)) for kind, name in shown if name}
    return Custody(trace.id, named, segments, trace.start_ns, trace.is_ai)


def _read_custody(trace_id: str, segments: Iterable[Segment]) -> Custody:
    """One span at a time and with no check, so it also serves where analysis fails."""
    count, starts = 0, []

    def records() -> Iterator[Span | Log]:
        nonlocal count
        for segment in segments:
            count += 1
            for record in each_record([segment]):
                if isinstance(record, Span):
                    starts.append(record.start_ns)
                yield record

    named = owners(records())
    return Custody(trace_id, named, count, min(filter(None, starts), default=0), is_ai=bool(starts))


def read_all_owners(store: Store) -> None:
    """Call it before asking the ledger whose a trace is."""
    for batch in parts(store.ownership.unread(), BATCH):
        by_trace = groupby(store.evidence.each_segment(*batch), lambda segment: segment.trace_id)
        store.ownership.keep([_read_custody(key, segments) for key, segments in by_trace])
