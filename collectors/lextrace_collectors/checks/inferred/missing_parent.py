"""Steps whose parent never arrived."""

from collections import defaultdict
from collections.abc import Iterator

from lextrace_collectors.checks.context import Context
from lextrace_collectors.findings import Finding, Rule
from lextrace_collectors.model import Step, Trace

MISSING_PARENT = Rule(
    "missing_parent", "metadata_loss", "warning", "inferred", about_absence=True, breaks_trail=True
)
TOP_ELSEWHERE = Rule("top_elsewhere", "metadata_loss", "info", "inferred", about_absence=True)


def missing_parent(trace: Trace, context: Context) -> Iterator[Finding]:
    """A step whose parent never arrived has lost its place in the audit trail."""
    if trace.span_count > len(trace.steps):  # The parent may be among the spans left unread.
        return
    orphans: dict[str, list[Step]] = defaultdict(list)
    for step in trace.children[None]:
        if step.parent_id and step.parent_id not in trace.by_id:
            orphans[step.parent_id].append(step)
    for parent_id, steps in orphans.items():
        rule = MISSING_PARENT if trace.root else TOP_ELSEWHERE
        yield rule.found(
            trace,
            steps[0],
            f"parent:{parent_id}",
            evidence={"parent_id": parent_id, "orphans": [step.id for step in steps]},
            field="parent_span" if trace.root else None,
            name=steps[0].name,
            count=len(steps),
        )
        if not trace.root:  # Started by a service that reports elsewhere: one note says it all.
            return
