"""A message object that the recorder saw take on a new meaning."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.readers import MOST_READERS, describe_readers
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.recorded import Mutation
from lextrace_collectors.model.trace import Step, Trace

MUTATED = Rule("message_mutated", "mutation", "error", "observed")
BY_ONE_OF = Rule("message_mutated_by_one_of", "mutation", "error", "observed")
OUTSIDE = Rule("message_mutated_outside", "mutation", "error", "observed")
EDITED = Rule("message_edited", "mutation", "info", "observed")

Change = tuple[Step, Mutation]


def mutated_messages(trace: Trace, context: Context) -> Iterator[Finding]:
    """All that one culprit did to one message is one finding."""
    changes = [(s, m) for s in trace.steps if s.recorded for m in s.recorded.mutations]
    if not changes:
        return
    edits: dict[tuple[str, str | None, bool], list[Change]] = defaultdict(list)
    versions: dict[str, list[Mutation]] = defaultdict(list)
    for step, mutation in sorted(changes, key=lambda c: (bool(c[1].excuse), c[1].time_ns)):
        versions[mutation.message].append(mutation)
        if mutation.excuse != "replaced":  # The declared way to edit, which leaves the original.
            edits[mutation.message, mutation.culprit, bool(mutation.excuse)].append(
                (step, mutation)
            )
    readers = _readers(trace, {mutation.after_digest for _, mutation in changes})
    events = (event for step in trace.steps if step.recorded for event in step.recorded.guards)
    stopped = {str(event.details.get("node")) for event in events if event.guard == "protect"}
    reported = set()
    for series in edits.values():
        step, first = series[0]
        # A shallow copy shares its lists with the original, so one edit shows in both.
        if (edit := (first.before_digest, first.after_digest, first.culprit)) not in reported:
            reported.add(edit)
            digests = _holding(first, versions[first.message])
            read_by = {r.id: r for digest in digests for r in readers.get(digest, ())}
            # Under `protect`, a node edits a copy of its own, and the guard leaves a note.
            if first.culprit not in stopped or any(r.kind == "llm" for r in read_by.values()):
                yield _finding(trace, step, [mutation for _, mutation in series], read_by)


def _holding(edit: Mutation, versions: list[Mutation]) -> list[str]:
    """Every later version of the message holds the edit, unless it is the original again."""
    later = (each.after_digest for each in versions if each.time_ns >= edit.time_ns)
    return [digest for digest in later if digest != edit.before_digest]


def _finding(trace: Trace, step: Step, series: list[Mutation], read_by: dict[str, Step]) -> Finding:
    first = series[0]
    last = series[-1] if all(each.path == first.path for each in series) else first
    if last.after_digest == first.before_digest:  # Changed, used, and put back.
        last = first
    evidence: dict[str, Any] = {
        "message": first.message,
        "role": first.role,
        "path": first.path,
        "before": first.before,
        "after": last.after,
        "before_digest": first.before_digest,
        "after_digest": last.after_digest,
        "basis": first.basis,
        "candidates": list(first.candidates),
        "excuse": first.excuse,
        "readers": describe_readers(sorted(read_by.values(), key=lambda reader: reader.start_ns)),
    }
    if first.excuse:
        rule = EDITED
    else:
        rule = MUTATED if first.culprit else BY_ONE_OF if first.candidates else OUTSIDE
    return rule.found(
        trace,
        step,
        f"message:{first.message}:{first.culprit or ''}",
        evidence=evidence,
        culprit=first.culprit,
        code=first.code,
        candidates=", ".join(first.candidates),
    )


def _readers(trace: Trace, digests: set[str]) -> dict[str, list[Step]]:
    readers: dict[str, list[Step]] = defaultdict(list)
    for step in trace.steps:
        if step.recorded and step.kind != "other":
            for digest in digests.intersection(step.recorded.read):
                if len(readers[digest]) < MOST_READERS:
                    readers[digest].append(step)
    return readers
