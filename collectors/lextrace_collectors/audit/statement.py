"""Whether the call that wrote the answer was given the client's own words."""

from collections.abc import Sequence
from typing import Literal

from lextrace_collectors.checks.statement.receipts import Follower, Received, is_verbatim
from lextrace_collectors.checks.statement.sources import Sources
from lextrace_collectors.model.authorship import drafter, writers
from lextrace_collectors.model.coverage import not_recorded
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Step, Trace

Statement = Literal["changed", "reworded", "unchecked", "unchanged"]

# Each reason is worded as `audit.statement.<reason>`.
VERDICTS: dict[str, Statement] = {
    "changed": "changed",
    "replaced": "changed",
    "not_given": "reworded",
    "part": "reworded",
    "reworded": "reworded",
    "reordered": "reworded",
    "added": "reworded",
    "masked": "reworded",
    "no_question": "unchecked",
    "no_answer": "unchecked",
    "no_writer": "unchecked",
    "no_prompt": "unchecked",
    "cut_record": "unchecked",
    "unchanged": "unchanged",
}
_WORST_FIRST: dict[Received, str] = {
    "changed": "changed",
    "nothing": "not_given",
    "part": "part",
    "reworded": "reworded",
    "reordered": "reordered",
    "added": "added",
    "masked": "masked",
    "whole": "unchanged",
}
_BLIND_SPOTS = frozenset(("messages", "model_calls", "other"))


def statement_reason(trace: Trace, alarms: Sequence[Finding]) -> str:
    """A key of `VERDICTS`."""
    writing = writers(trace)
    reason = _received(trace, writing)
    mutations = [finding for finding in alarms if finding.kind == "mutation"]
    if reason == "changed":  # With no alarm, it was declared or is another case of a batch.
        return "changed" if mutations else "replaced" if _declares_an_edit(trace) else "not_given"
    changes = [finding for finding in mutations if finding.evidence.get("role") == "user"]
    if reason == "unchanged":  # A change after the answer was written cannot have shaped it.
        written_ns = max(call.end_ns for call in writing)
        steps = (trace.by_id.get(change.span_id) for change in changes)
        return "changed" if any(not s or s.start_ns < written_ns for s in steps) else reason
    return "changed" if changes else reason


def _received(trace: Trace, writing: Sequence[Step]) -> str:
    if not trace.question:
        return "no_question"
    if not writing:
        return "no_writer" if trace.answer else "no_answer"
    drafts = {call.id: draft for call in writing if (draft := drafter(trace, call))}
    writing = [*writing, *drafts.values()]
    if not all(call.inputs for call in writing):
        return "no_prompt"
    unread = trace.span_count > len(trace.steps) or not _BLIND_SPOTS.isdisjoint(not_recorded(trace))
    if unread or any(call.truncated for call in writing):
        return "cut_record"
    follower = Follower(trace.question, Sources(trace), verbatim=is_verbatim(trace))
    receipts = {
        call.id: follower.receipt(call, writes_answer=call.id not in drafts).received
        for call in writing
    }
    # A call that only polishes a draft does not need the statement.
    received = {got for id, got in receipts.items() if id not in drafts or got == "changed"}
    return next(reason for each, reason in _WORST_FIRST.items() if each in received)


def _declares_an_edit(trace: Trace) -> bool:
    edits = (m for step in trace.steps if step.recorded for m in step.recorded.mutations)
    return any(edit.excuse in ("replaced", "reviewed") and edit.role == "user" for edit in edits)
