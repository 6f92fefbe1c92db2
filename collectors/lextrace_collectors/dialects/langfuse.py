"""The spans of the Langfuse SDK."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects.payloads import (
    as_tool,
    reasoning_effort,
    tool_schemas,
    with_payloads,
)
from lextrace_collectors.dialects.values import (
    count,
    fill,
    first,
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
    usage = mapping(observed.get("usage_details"))
    details = mapping(first(usage, "prompt_tokens_details", "input_tokens_details"))
    cached = first(usage, "input_cache_read", "input_cached_tokens", "cache_read_input_tokens")
    step = fill(
        step,
        model=label(observed.get("model.name")),
        provider=label(step.metadata.get("ls_provider")),
        reasoning_effort=reasoning_effort(mapping(observed.get("model.parameters"))),
        input_tokens=_tokens(usage, "input", "prompt_tokens"),
        output_tokens=_tokens(usage, "output", "completion_tokens"),
        cached_tokens=count(details.get("cached_tokens", cached)),
        tool_schemas=tool_schemas(tools),
    )
    return step, given


def _is_definition(item: object) -> bool:
    fields = mapping(item)
    content = fields.get("content")
    return (
        fields.get("role") == "tool"
        and "tool_call_id" not in fields
        and isinstance(content, dict)
        and bool(tool_schemas([content]))
    )


def _tokens(usage: Mapping[str, Any], side: str, total: str) -> int | None:
    """Langfuse's own usage types exclude one another, so `input` leaves out `input_cache_read`."""
    if total in usage:
        return count(usage[total])
    parts = [count(value) for key, value in usage.items() if side in key]
    known = [part for part in parts if part is not None]
    return sum(known) if known else None
