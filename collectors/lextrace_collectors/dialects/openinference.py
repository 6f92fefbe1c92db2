"""OpenInference, the convention of Arize Phoenix."""

from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects.messages import read_messages, result_text, role_of
from lextrace_collectors.dialects.payloads import (
    as_tool,
    reasoning_effort,
    tool_schemas,
    was_cut,
    with_payloads,
)
from lextrace_collectors.dialects.values import (
    fill,
    first,
    label,
    lists,
    mapping,
    sequence,
    text,
)
from lextrace_collectors.model.trace import Message, Role, Step, StepKind, ToolCall

_KINDS: dict[str, StepKind] = {
    "AGENT": "agent",
    "LLM": "llm",
    "TOOL": "tool",
    "RETRIEVER": "retriever",
}


def read(step: Step) -> Step:
    attributes = step.span.attributes
    get = attributes.get
    if kind := _KINDS.get(text(get("openinference.span.kind")).upper()):
        step = replace(step, kind=kind)
    if "metadata" in attributes:
        step = fill(step, metadata=mapping(get("metadata")))
    if step.kind == "llm":
        return _read_call(step)
    if step.kind == "agent":
        step = fill(
            step,
            agent=label(first(attributes, "agent.name", "graph.node.name")),
            model=label(get("llm.model_name")),
            provider=label(get("llm.provider") or get("llm.system")),
        )
    elif step.kind == "tool":
        call_id = first(attributes, "tool.id", "tool_call.id")
        if name := get("tool.name"):
            step = as_tool(step, name, call_id, get("tool.parameters"))
    elif step.kind == "retriever":
        found = lists(attributes).get("retrieval.documents", ())
        step = fill(step, documents=tuple(text(item.get("document.content")) for item in found))
    return with_payloads(step, get("input.value"), get("output.value"))


def _read_call(step: Step) -> Step:
    attributes = step.span.attributes
    get = attributes.get
    listed = lists(attributes)
    given, returned = get("input.value"), get("output.value")
    parameters = mapping(get("llm.invocation_parameters"))
    tools = [item.get("tool.json_schema") for item in listed.get("llm.tools", ())]
    response = mapping(returned)
    inputs = _messages(listed.get("llm.input_messages", []), "user")
    step = fill(
        step,
        inputs=_with_ids(inputs, given),
        outputs=_messages(listed.get("llm.output_messages", []), "assistant"),
        model=label(
            first(attributes, "llm.model_name", "llm.response.model_name", "llm.request.model_name")
        ),
        provider=label(get("llm.provider") or get("llm.system")),
        response_id=label(response.get("id")) if "model" in response else None,
        reasoning_effort=reasoning_effort(parameters) or label(get("llm.reasoning_effort")),
        finish_reason=label(get("llm.finish_reason")),
        tool_schemas=tool_schemas(tools or sequence(parameters.get("tools"))),
    )
    if not response and was_cut(step, returned):
        step = replace(step, truncated=True)
    return step if step.inputs and step.outputs else with_payloads(step, given, returned)


def _messages(items: list[dict[str, Any]], role: Role) -> tuple[Message, ...]:
    messages = [_message(item, role) for item in items]
    if len(items) > 1 and role == "user" and "message.role" not in items[0]:
        # The attribute limit evicts the oldest attributes, so the first role can be gone.
        opening = messages[0]
        if opening.role == "user" and messages[1].role == "user":
            messages[0] = replace(opening, role="system")
    return tuple(messages)


def _message(item: dict[str, Any], role: Role) -> Message:
    words = text(item.get("message.content"))
    calls: tuple[ToolCall, ...] = ()
    if len(item) > 2 or not words:
        nested = lists(item)
        words = words or "".join(
            text(part.get("message_content.text"))
            for part in nested.get("message.contents", ())
            if part.get("message_content.type") not in ("reasoning", "thinking")
        )
        calls = tuple(
            ToolCall(
                label(call.get("tool_call.function.name")) or "",
                text(call.get("tool_call.function.arguments")),
                label(call.get("tool_call.id")),
            )
            for call in nested.get("message.tool_calls", ())
        )
    if name := label(item.get("message.function_call_name")):
        calls = (ToolCall(name, text(item.get("message.function_call_arguments_json"))),)
    call_id = label(item.get("message.tool_call_id"))
    role = "tool" if call_id else role_of(item.get("message.role")) or role
    if calls:
        role = "assistant"
    elif role == "tool":
        words = result_text(words)
    return Message(role, words, calls, call_id, label(item.get("message.name")))


def _with_ids(messages: tuple[Message, ...], given: object) -> tuple[Message, ...]:
    """LangChain's message ids, which show that two texts are one message, are in the payload."""
    if not isinstance(given, str) or '"lc"' not in given[:40]:
        return messages
    originals = read_messages(given, "user")
    if len(originals) != len(messages):
        return messages
    return tuple(replace(m, id=o.id) for m, o in zip(messages, originals, strict=True))
