"""LangSmith's OpenTelemetry export, which keeps its payloads in GenAI's attributes."""

from msgspec.structs import replace

from lextrace_collectors.dialects import usage
from lextrace_collectors.dialects.payloads import reasoning_effort
from lextrace_collectors.dialects.values import fill, first, mapping, parsed, text, under
from lextrace_collectors.model.trace import Step, StepKind

_KINDS: dict[str, StepKind] = {"llm": "llm", "tool": "tool", "retriever": "retriever"}


def read(step: Step) -> Step:
    attributes = step.span.attributes
    metadata = {k: parsed(v) for k, v in under(attributes, "langsmith.metadata.").items()}
    kind = _KINDS.get(text(attributes.get("langsmith.span.kind")).lower(), step.kind)
    if kind == "llm":
        counts = first(attributes, "langsmith.usage_metadata", "langsmith.metadata.usage_metadata")
        step = usage.add(step, mapping(counts))
    return fill(
        replace(step, kind=kind),
        metadata=metadata,
        reasoning_effort=reasoning_effort(metadata) if kind == "llm" else None,
    )
