"""Steps whose parent never arrived."""

from collections.abc import Iterator

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Trace

MISSING_PARENT = Rule(
    "missing_parent", "metadata_loss", "warning", "inferred", about_absence=True, breaks_trail=True
)
TOP_ELSEWHERE = Rule("top_elsewhere", "metadata_loss", "info", "inferred", about_absence=True)

_LISTED = 200


def missing_parent(trace: Trace, context: Context) -> Iterator[Finding]:
    """A step whose parent never arrived has lost its place in the audit trail."""
    if trace.span_count > len(trace.steps):  # The parent may be among the spans left unread.
        return
    orphans = [s for s in trace.children[None] if s.parent_id and s.parent_id not in trace.by_id]
    if not orphans:
        return
    # With no root, the run is still going or was started by a service that reports elsewhere.
    rule = MISSING_PARENT if trace.root else TOP_ELSEWHERE
    yield rule.found(
        trace,
        orphans[0],
        rule.code,
        evidence={
            "parents": list(dict.fromkeys(step.parent_id for step in orphans[:_LISTED])),
            "steps": [step.id for step in orphans[:_LISTED]],
        },
        field="parent_span" if trace.root else None,
        name=orphans[0].name,
        count=len(orphans),
    )
