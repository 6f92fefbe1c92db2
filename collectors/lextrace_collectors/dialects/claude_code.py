"""Claude Code's spans, whose attributes have plain names and a `span.type`."""

from msgspec.structs import replace

from lextrace_collectors.dialects import usage
from lextrace_collectors.dialects.payloads import as_tool, with_payloads
from lextrace_collectors.dialects.values import fill, first, label, text
from lextrace_collectors.model.trace import Step

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")


def read(step: Step) -> Step:
    if not step.name.startswith("claude_code.") and "claude_code" not in step.span.scope:
        return step
    attributes = step.span.attributes
    get = attributes.get
    if get("success") in (False, "false"):
        step = fill(step, error=text(first(attributes, "error", "status_code")) or "failed")
    kind = get("span.type")
    if kind == "interaction":
        prompt = get("user_prompt")
        step = replace(step, kind="agent", agent="claude_code")
        return with_payloads(step, None if prompt == "<REDACTED>" else prompt, None)
    if kind == "tool":
        call_id = first(attributes, "tool_use_id", "gen_ai.tool.call.id")
        step = as_tool(replace(step, kind="tool"), get("tool_name"), call_id)
        result = next((e.attributes for e in step.span.events if e.name == "tool.output"), {})
        return with_payloads(step, None, first(result, "output", "content"))
    if kind != "llm_request":
        return step
    step = fill(
        replace(step, kind="llm"),
        model=label(get("model")),
        provider="anthropic",
        finish_reason=label(get("stop_reason")),
    )
    step = usage.add(step, {key: get(key) for key in _COUNTS}, cache_beside=True)
    return with_payloads(step, None, get("response.model_output"))
