"""Finds the span that another instrumentor has open for the same work."""

import re

from opentelemetry import trace

from lextrace.recorder._pipeline import is_own, scope_of
from lextrace.recorder._steps import LiveStep, Operation

_SDK_INSTRUMENTOR = re.compile(r"instrumentation\.(openai|anthropic|google_gen\w*ai)(_v2|\.v1)?$")
_KINDS = {  # In the GenAI convention and in OpenInference.
    "chat": ("chat", "generate_content", "LLM"),
    "invoke_agent": ("invoke_agent", "AGENT"),
    "execute_tool": ("execute_tool", "TOOL"),
}
_THEIR_TEXT = (
    *("gen_ai.input.messages", "gen_ai.prompt", "gen_ai.tool.call.arguments"),
    *("input.value", "llm.input_messages"),
)
_OUR_TEXT = (
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
    *("gen_ai.tool.definitions", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
)


def twin_for(operation: Operation, name: str = "") -> trace.Span | None:
    """`name` is that of the agent or tool, which tells its span from that of one around it."""
    span = trace.get_current_span()
    if not span.is_recording() or is_own(span):
        return None
    if operation == "chat" and _SDK_INSTRUMENTOR.search(scope_of(span)):
        return span
    attributes = getattr(span, "attributes", None) or {}
    kind = attributes.get("openinference.span.kind") or attributes.get("gen_ai.operation.name")
    return span if kind in _KINDS.get(operation, ()) and name in getattr(span, "name", "") else None


def supply_text(step: LiveStep) -> None:
    """Where the twin holds no content, as an SDK's own span by default, the step adds it."""
    theirs = getattr(step.twin, "attributes", None) or ()
    if step.twin is not None and not any(key.startswith(_THEIR_TEXT) for key in theirs):
        step.added_to_twin += _OUR_TEXT
