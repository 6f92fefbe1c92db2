"""Faults that a guard prevented. Those in the input of a tool are noted with the call."""

from collections.abc import Iterator

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Trace

PROTECTED = Rule("guard_protected_message", "mutation", "info", "observed")
KEPT = Rule("guard_kept_metadata", "metadata_loss", "info", "observed")
MENDED = Rule("guard_mended_stream", "tool_call", "info", "observed")


def guarded(trace: Trace, context: Context) -> Iterator[Finding]:
    for step in trace.steps:
        for event in step.recorded.guards if step.recorded else ():
            details = event.details
            evidence = {"guard": event.guard, "action": event.action, **details}
            if event.guard == "protect":
                node = str(details.get("node") or step.agent or step.name)
                subject = f"protect:{node}:{details.get('location')}"
                yield PROTECTED.found(trace, step, subject, evidence=evidence, culprit=node)
            elif (event.guard, event.action) in (("gateway", "refused"), ("metadata", "conflict")):
                field = str(details.get("field") or "?")
                subject = f"{event.guard}:{field}"
                yield KEPT.found(trace, step, subject, evidence=evidence, field=field)
            elif (event.guard, event.action) == ("stream", "recovered"):
                name = step.agent or step.name
                yield MENDED.found(trace, step, f"stream:{step.id}", evidence=evidence, name=name)
