"""A run that ended in failure, and why.

A failure is no silent fault, so it is not among a trace's findings and fails no gate. It has a
finding's form so that it is grouped, triaged and alerted on like one.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Step, Trace

RATE_LIMITED, DENIED, REJECTED, UNAVAILABLE, TIMED_OUT, OTHER = (
    Rule(f"run_{cause}", "failure", "error", "observed")
    for cause in ("rate_limited", "denied", "rejected", "unavailable", "timed_out", "failed")
)
_BY_STATUS = {"429": RATE_LIMITED, "401": DENIED, "403": DENIED, "408": TIMED_OUT, "504": TIMED_OUT}
_BY_TYPE = (
    (re.compile("RateLimit|Throttl|ResourceExhausted"), RATE_LIMITED),
    (re.compile("Authentication|PermissionDenied|AccessDenied"), DENIED),
    (re.compile("Timeout|DeadlineExceeded"), TIMED_OUT),
    (re.compile("Connect|Unavailable|Overloaded"), UNAVAILABLE),
)
_STATUS = re.compile(r"(?:^|(?:code|status|HTTP|error)\W{1,4})([45]\d\d)(?!\w)", re.IGNORECASE)
_TYPE = re.compile(r"(?:\w+\.)*([A-Z]\w{0,60}(?:Error|Exception|Timeout|Exceeded))\b", re.ASCII)
_LONGEST_ERROR = 2000


class Cause(NamedTuple):
    rule: Rule
    name: str | None  # A status or an exception's class: never words of a client or a model.


def failed_run(trace: Trace) -> Iterator[Finding]:
    """Its top step failed, or its model calls did and the application swallowed the error."""
    calls = [step for step in trace.steps if step.kind == "llm"]
    last = max(calls, key=lambda call: call.end_ns, default=None)
    answered = trace.answer and any(call.outcome == "ok" for call in calls)
    gave_up = last is not None and last.outcome == "failed" and not answered
    if not trace.is_ai or not (gave_up or (trace.root and trace.root.outcome == "failed")):
        return
    step, cause = _origin(trace)
    found = cause.rule.found(
        trace,
        step,
        "run",
        evidence={"error": (step.error or "")[:_LONGEST_ERROR], "model": step.model},
        tool=step.tool_call.name if step.tool_call else None,
        about=cause.name,
        name=step.name,
    )
    # Until the top step has arrived, a retry may still succeed.
    yield replace(found, about_absence=trace.root is None)


def _origin(trace: Trace) -> tuple[Step, Cause]:
    """The innermost failed step after which no call succeeded, and that names its cause."""
    went_on = max(
        (s.start_ns for s in trace.steps if s.kind in ("llm", "tool") and s.outcome == "ok"),
        default=0,
    )
    failed = [step for step in reversed(trace.steps) if step.outcome == "failed"]
    final = [step for step in failed if step.end_ns >= went_on] or failed
    # An HTTP span below a model call says the same as the call, and less clearly.
    final.sort(key=lambda step: step.kind not in ("llm", "tool", "retriever"))
    causes = [(step, _cause(step)) for step in final]
    return next((pair for pair in causes if pair[1].name), causes[0])


def _cause(step: Step) -> Cause:
    said = (step.error_type or "", (step.error or "")[:200])
    if status := next(filter(None, map(_STATUS.search, said)), None):
        usual = UNAVAILABLE if status[1].startswith("5") else REJECTED
        return Cause(_BY_STATUS.get(status[1], usual), f"HTTP {status[1]}")
    if kind := next(filter(None, map(_TYPE.match, said)), None):
        return Cause(
            next((rule for form, rule in _BY_TYPE if form.search(kind[1])), OTHER), kind[1]
        )
    return Cause(OTHER, None)
