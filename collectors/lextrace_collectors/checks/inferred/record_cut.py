"""Records that the limits of an OpenTelemetry SDK cut short."""

from collections.abc import Iterator

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Trace

RECORD_CUT = Rule("record_cut", "metadata_loss", "info", "inferred")

_LISTED = 200


def record_cut(trace: Trace, context: Context) -> Iterator[Finding]:
    """What the sender's limits cut off cannot be checked, which is not the same as passing."""
    if trace.is_ai and (cut := [step for step in trace.steps if step.truncated]):
        evidence = {"steps": [step.id for step in cut[:_LISTED]]}
        yield RECORD_CUT.found(trace, cut[0], "limits", evidence=evidence, count=len(cut))
