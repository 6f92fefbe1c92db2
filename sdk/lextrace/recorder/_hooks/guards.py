"""Puts what a guard reports on the step that it happened in."""

from functools import partial

from opentelemetry import trace

from lextrace import _report
from lextrace.recorder._boundary import quietly
from lextrace.recorder._context import current
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._steps import LiveStep

_WITHOUT_TEXT = frozenset(
    (
        "name",
        "action",
        "tool",
        "call_id",
        "reason",
        "fields",
        "field",
        "rules",
        "attempt",
        "correction",
        "faults",
        "protocol",
        "node",
        "location",
        "resolution",
        "gateway",
    )
)


def attach(pipeline: Pipeline) -> None:
    _report.listeners.append(partial(_take, pipeline))


@quietly
def _take(pipeline: Pipeline, details: _report.Details) -> bool:
    step = current()
    if step is None and trace.get_current_span().is_recording():
        return False
    privacy = pipeline.privacy
    kept = {
        key: value
        for key, value in details.items()
        if not privacy.digests_only or key.rpartition(".")[2] in _WITHOUT_TEXT
    }
    name = f"guard {details[f'{_report.GUARD_EVENT}.name']}"
    # The step has ended if it is the root of a request that has been answered.
    holder = step if step and not step.ended else LiveStep(pipeline, name, None, step)
    holder.span.add_event(_report.GUARD_EVENT, privacy.attributes(kept))
    if holder is not step:
        holder.end()
    return True
