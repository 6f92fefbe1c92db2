"""The spans of the Langfuse SDK."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects import usage
from lextrace_collectors.dialects.payloads import (
    as_tool,
    reasoning_effort,
    tool_schemas,
    with_payloads,
)
from lextrace_collectors.dialects.values import (
    count,
    fill,
    label,
    mapping,
    parsed,
    sequence,
    text,
    under,
)
from lextrace_collectors.model.trace import Step, StepKind

_KINDS: dict[str, StepKind] = {
    "generation": "llm",
    "agent": "agent",
    "tool": "tool",
    "retriever": "retriever",
}


def read(step: Step) -> Step:
    attributes = step.span.attributes
    observed = under(attributes, "langfuse.observation.")
    metadata = {
        **mapping(observed.get("metadata")),
        **under(attributes, "langfuse.trace.metadata."),
        **under(observed, "metadata."),
    }
    unstated = "llm" if "model.name" in observed and "type" not in observed else step.kind
    step = replace(step, kind=_KINDS.get(text(observed.get("type")), unstated))
    step = fill(step, metadata={key: parsed(value) for key, value in metadata.items()})
    if observed.get("level") == "ERROR":
        step = fill(step, error=text(observed.get("status_message")) or "ERROR")
    given = observed.get("input", attributes.get("langfuse.trace.input"))
    returned = observed.get("output", attributes.get("langfuse.trace.output"))
    if step.kind == "llm":
        step, given = _read_call(step, observed, parsed(given))
    return with_payloads(as_tool(step, attributes.get("gen_ai.tool.name")), given, returned)


def begins_trace(step: Step) -> bool:
    """The SDK makes up a parent to join a chosen trace, and holds back other libraries' spans."""
    marks = ("langfuse.internal.as_root", "langfuse.internal.is_app_root")
    return any(step.span.attributes.get(mark) is True for mark in marks)


def _read_call(step: Step, observed: Mapping[str, Any], given: Any) -> tuple[Step, Any]:
    tools = sequence(mapping(given).get("tools"))
    if isinstance(given, list):
        # The LangChain handler lists the tools' definitions as if they were messages.
        tools = [item["content"] for item in given if _is_definition(item)]
        given = [item for item in given if not _is_definition(item)]
    step = fill(
        step,
        model=label(observed.get("model.name")),
        reasoning_effort=reasoning_effort(mapping(observed.get("model.parameters"))),
        tool_schemas=tool_schemas(tools),
    )
    return usage.add(step, _with_totals(mapping(observed.get("usage_details")))), given


def _is_definition(item: object) -> bool:
    fields = mapping(item)
    content = fields.get("content")
    return (
        fields.get("role") == "tool"
        and "tool_call_id" not in fields
        and isinstance(content, dict)
        and bool(tool_schemas([content]))
    )


def _with_totals(details: Mapping[str, Any]) -> Mapping[str, Any]:
    """Langfuse's own usage types exclude one another, so `input` leaves out `input_cache_read`."""
    counts = {key: number for key, value in details.items() if (number := count(value)) is not None}
    if counts.get("total") == counts.get("input", 0) + counts.get("output", 0):
        return details
    sides = [side for side in ("input", "output") if any(side in key for key in counts)]
    if "prompt_tokens" in counts:
        return details
    # The lifetimes of cached tokens split a count of cache writes; they do not add to it.
    if any("cache_creation" in key for key in counts):
        counts = {key: number for key, number in counts.items() if "ephemeral" not in key}
    return {**details, **{side: sum(n for k, n in counts.items() if side in k) for side in sides}}
