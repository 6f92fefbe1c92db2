"""Fields that only some calls of a trace carry."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import lru_cache

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Step, Trace

# A late log record, or a second instrumentation's span, can still bring the field.
CALL_FIELD_LOST = Rule(
    "call_field_lost", "metadata_loss", "warning", "inferred", about_absence=True
)

_LISTED = 20


def _usage(call: Step) -> str | None:
    if call.input_tokens is None or call.output_tokens is None:
        return None
    return f"{call.input_tokens} + {call.output_tokens}"


def _same_library(call: Step) -> tuple[str, str]:
    return call.service, call.library


def _same_model(call: Step) -> Hashable:
    return call.service, call.library, _family(call.model)


def _same_task(call: Step) -> Hashable:
    """What a caller chooses, one agent may set and another leave alone."""
    instructions = [message.text for message in call.inputs[:1] if message.role == "system"]
    return _same_model(call), call.agent, *instructions


# Each field, how to read it, and what makes two calls alike enough to expect it of both.
_FIELDS: tuple[tuple[str, Callable[[Step], str | None], Callable[[Step], Hashable]], ...] = (
    ("usage", _usage, _same_model),
    ("model", lambda call: call.model, _same_library),
    ("response_id", lambda call: call.response_id, _same_model),
    ("reasoning_effort", lambda call: call.reasoning_effort, _same_task),
    ("correlation_id", lambda call: call.correlation_id, _same_task),
)


def call_field_lost(trace: Trace, context: Context) -> Iterator[Finding]:
    """A finished call that lacks a field which like calls in its trace carry."""
    calls = _finished([step for step in trace.steps if step.kind == "llm"])
    for field, value_of, likeness in _FIELDS:
        lacking = [call for call in calls if value_of(call) is None]
        if len(lacking) in (0, len(calls)):
            continue
        # Where two instrumentations saw a call, it has the fields of both.
        seen_twice = {step.duplicate_of for step in trace.steps}
        carriers: dict[tuple[Hashable, bool], list[Step]] = defaultdict(list)
        for call in calls:
            if value_of(call) is not None:
                carriers[likeness(call), call.id in seen_twice].append(call)
                if likeness is _same_model:  # For a call that has lost its model name too.
                    nameless = (*_same_library(call), None)
                    carriers[nameless, call.id in seen_twice].append(call)
        for call in lacking:
            peers = carriers.get((likeness(call), call.id in seen_twice))
            if peers and not (call.recorded and call.recorded.hops):
                yield CALL_FIELD_LOST.found(
                    trace,
                    call,
                    f"{call.id}:{field}",
                    evidence={
                        "field": field,
                        "value": value_of(peers[0]),
                        "carried_by": [peer.id for peer in peers[:_LISTED]],
                        "steps": [call.id],
                        "model": call.model or peers[0].model,
                        "library": call.library,
                    },
                    field=field,
                    name=call.agent or call.name,
                )


def _finished(calls: list[Step]) -> list[Step]:
    """A stream that its reader left early ends without an error, a finish reason or usage."""
    report_finish = {call.library for call in calls if call.finish_reason}
    report_output = {call.library for call in calls if call.outputs}
    return [
        call
        for call in calls
        if call.outcome == "ok" and not call.truncated
        if _usage(call)
        or call.finish_reason
        or (
            call.library not in report_finish
            and (call.outputs or call.library not in report_output)
        )
    ]


@lru_cache(maxsize=256)
def _family(model: str | None) -> str | None:
    """A response names a dated version of the model that the request named."""
    return model and re.sub(
        r"[-@](\d{4}-\d\d-\d\d|\d{8}|\d{3,4}|latest)$", "", model.split("/")[-1]
    )
