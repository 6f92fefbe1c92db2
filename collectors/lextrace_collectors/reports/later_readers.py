"""The later turns of a conversation that read a changed message."""

from collections.abc import Iterator

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.model.clients import may_share_a_client
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Step, Trace
from lextrace_collectors.store import FindingFilter, Store, TraceFilter

MOST_TURNS = 30


def later_readers(store: Store, trace: Trace, found: Finding) -> Iterator[tuple[Trace, list[Step]]]:
    """Oldest first. A version that was edited again still holds the first change."""
    if not trace.conversation:
        return
    turns = store.traces.each(TraceFilter(conversation=trace.conversation))
    later = sorted((s.start_ns, s.trace_id) for s in turns if s.start_ns > trace.start_ns)
    versions = _after(found)
    for turn_id in [trace.id, *(key for _, key in later[:MOST_TURNS])]:
        edits = store.findings.find(FindingFilter(trace_id=turn_id, kind="mutation"))
        for edit in edits * 2:  # They are not stored in the order in which they were made.
            if not versions.isdisjoint(_before(edit)):
                versions |= _after(edit) - _before(found)
        turn = None if turn_id == trace.id else load_trace(store, turn_id)
        readers = [step for step in turn.steps if _read(step, versions)] if turn else []
        if turn and readers and may_share_a_client(trace, turn):
            yield turn, readers


def _before(found: Finding) -> set[str]:
    return {text for key in ("before", "before_digest") if (text := found.evidence.get(key))}


def _after(found: Finding) -> set[str]:
    return {text for key in ("after", "after_digest") if (text := found.evidence.get(key))}


def _read(step: Step, versions: set[str]) -> bool:
    if step.kind == "other":
        return False
    digests = step.recorded.read if step.recorded else ()
    return not versions.isdisjoint((*digests, *(message.text.strip() for message in step.inputs)))
