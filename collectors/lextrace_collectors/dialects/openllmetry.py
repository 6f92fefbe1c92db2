"""OpenLLMetry (Traceloop), and the numbered `gen_ai.prompt.N` attributes that it began."""

from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects.messages import read_message
from lextrace_collectors.dialects.operations import kind_of
from lextrace_collectors.dialects.payloads import as_tool, tool_schemas, with_payloads
from lextrace_collectors.dialects.values import fill, label, lists, sequence, text, under
from lextrace_collectors.model.trace import Message, Role, Step, StepKind

_KINDS: dict[str, StepKind] = {
    "workflow": "agent",
    "agent": "agent",
    "tool": "tool",
}


def read(step: Step) -> Step:
    attributes = step.span.attributes
    get = attributes.get
    if kind := _KINDS.get(text(get("traceloop.span.kind"))):
        step = replace(step, kind=kind)
    if "llm.request.type" in attributes and kind_of(step.name, attributes) == "llm":
        step = replace(step, kind="llm")
    name = label(get("traceloop.entity.name"))
    step = fill(
        as_tool(step, get("gen_ai.tool.name") or name, get("gen_ai.tool.call.id")),
        agent=name if step.kind == "agent" else None,
        metadata=under(attributes, "traceloop.association.properties."),
    )
    if step.kind != "llm":
        return with_payloads(step, get("traceloop.entity.input"), get("traceloop.entity.output"))
    listed = lists(attributes)
    completions = listed.get("gen_ai.completion", [])
    return fill(
        step,
        inputs=_messages(listed.get("gen_ai.prompt", []), "user"),
        outputs=_messages(completions, "assistant"),
        finish_reason=label(completions[0].get("finish_reason")) if completions else None,
        reasoning_effort=label(get("llm.request.reasoning_effort")),
        tool_schemas=tool_schemas(listed.get("llm.request.functions", ())),
    )


def _messages(items: list[dict[str, Any]], role: Role) -> tuple[Message, ...]:
    messages = []
    for item in items:
        if item.keys() & {"role", "content"} or lists(item):
            blocks = sequence(item.get("content"))
            typed = blocks and all(isinstance(block, dict) and "type" in block for block in blocks)
            content = blocks if typed else item.get("content")
            fields = {**item, "content": content, "tool_calls": lists(item).get("tool_calls")}
            messages += read_message(fields, role)
    return tuple(messages)
