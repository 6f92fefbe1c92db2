"""Metadata that a merge of stream chunks joined or added up, where it should have kept one."""

import re
from collections.abc import Iterator
from typing import Any

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.recorded import HOPS
from lextrace_collectors.model.trace import Step, Trace

GARBLED = Rule("field_garbled", "metadata_loss", "warning", "observed")

_REASON = "stop|length|tool_calls|function_call|content_filter|end_turn|max_tokens|tool_use"
_JOINED_REASONS = re.compile(rf"(?:{_REASON}){{2,}}", re.I)
_SHORTEST = 2  # As in the model "o3".
_LISTED = 200


def garbled_fields(trace: Trace, context: Context) -> Iterator[Finding]:
    """One merge garbles several fields on every call that it touches, so all are one finding."""
    calls = [(step, found) for step in trace.steps if (found := dict(_garbled(step)))]
    if not calls:
        return
    step, found = calls[0]
    field = next(iter(found))
    hops = step.recorded.hops.get(field) if step.recorded else None
    evidence = {
        "field": field,
        "garbled": found,
        **({"hops": dict(hops)} if hops else {}),
        "steps": [call.id for call, _ in calls[:_LISTED]],
        "model": step.model,
        "library": step.library,
    }
    value = str(found[field])[:80]
    yield GARBLED.found(trace, step, "garbled", evidence=evidence, field=field, value=value)


def _garbled(step: Step) -> Iterator[tuple[str, Any]]:
    if step.kind != "llm":
        return
    hops = step.recorded.hops if step.recorded else {}
    stated = {"finish_reason": step.finish_reason, "model": step.model}
    for field, value in stated.items():
        for each in (value, *(hops.get(field, {}).get(hop) for hop in HOPS)):
            if isinstance(each, str) and (_repeats(each) or _JOINED_REASONS.fullmatch(each)):
                yield field, each
                break
    sent, kept = (_input_tokens(hops.get("usage", {}).get(hop)) for hop in ("wire", "record"))
    if sent and kept > sent and not kept % sent:
        yield "usage", kept


def _repeats(value: str) -> bool:
    period = (value + value).find(value, 1)
    return _SHORTEST <= period < len(value)


def _input_tokens(usage: Any) -> int:
    count = usage.get("input_tokens") if isinstance(usage, dict) else None
    return count if isinstance(count, int) else 0
