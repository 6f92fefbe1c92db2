"""Chat messages in the shapes that providers and frameworks serialise them in."""

from collections.abc import Mapping
from typing import Any

from lextrace_collectors.dialects.values import (
    MAX_NESTING,
    first,
    label,
    mapping,
    parsed,
    salvaged,
    sequence,
    text,
)
from lextrace_collectors.model.trace import Message, Role, ToolCall

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "tool-call": "assistant",
    "tool": "tool",
    "function": "tool",
    "tool-response": "tool",
}
_CALL_PARTS = ("tool_call", "tool-call", "tool_use", "function_call", "invalid_tool_call")
_RESULT_PARTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_HOLDERS = ("messages", "contents", "choices", "generations", "candidates", "message")
# What may stand beside a wrapped result without being part of it.
_RESULT_TRIMMINGS = frozenset(
    {"type", "kwargs", "isError", "is_error", "status", "toolUseId", "structuredContent"}
    | {"_meta", "meta", "annotations"}
)


def role_of(name: object) -> Role | None:
    if not isinstance(name, str):
        return None
    return _ROLES.get(name) or _ROLES.get(
        name.lower().removeprefix("messagerole.").removesuffix("chunk").removesuffix("message")
    )


def read_messages(value: Any, role: Role) -> tuple[Message, ...]:
    """All the messages in a request, a response or a list; `role` is for those that name none."""
    return tuple(_gather(salvaged(value), role, MAX_NESTING))


def read_instructions(value: Any) -> tuple[Message, ...]:
    value = parsed(value)
    words = "\n".join(
        message.text
        for message in _from_content(value.get("parts") if isinstance(value, dict) else value)
    )
    return (Message("system", words),) if words else ()


def is_message(value: object) -> bool:
    if isinstance(value, dict):
        fields = unboxed(value)
        return "role" in fields or ("content" in fields and role_of(fields.get("type")) is not None)
    return isinstance(value, list) and len(value) == 2 and role_of(value[0]) is not None


def unboxed(item: Mapping[str, Any]) -> Mapping[str, Any]:
    """A LangChain message's own fields, out of either of its serialised forms."""
    inner = item.get("kwargs") if "lc" in item else item.get("data") if "type" in item else None
    if not isinstance(inner, dict):
        return item
    path = item.get("id")
    return {"type": path[-1] if isinstance(path, list) and path else item.get("type"), **inner}


def read_message(item: Any, role: Role) -> list[Message]:
    """One message, or several where it carries tool results: each of those is a message."""
    if isinstance(item, list):
        item = {"role": item[0], "content": item[1]}
    fields = unboxed(item)
    role = role_of(fields.get("role")) or role_of(fields.get("type")) or role
    content = first(fields, "content", "parts", "refusal")
    name, own_id = label(fields.get("name")), label(fields.get("id"))
    call_id = label(first(fields, "tool_call_id", "toolCallId"))
    if role == "tool" and (call_id or not isinstance(content, list)):
        return [Message(role, result_text(content), (), call_id, name, own_id)]
    listed = sequence(fields.get("tool_calls")) + sequence(fields.get("invalid_tool_calls"))
    listed = listed or sequence(mapping(fields.get("additional_kwargs")).get("tool_calls"))
    if isinstance(legacy := fields.get("function_call"), dict):
        listed.append(legacy)
    calls = tuple(read_call(call) for call in listed if isinstance(call, dict))
    pieces = _from_content(content)
    results = [piece for piece in pieces if piece.role == "tool"]
    # A reply's parts are the pieces of one text; a prompt's are paragraphs.
    words = ("" if role == "assistant" else "\n").join(
        piece.text for piece in pieces if piece.role == "user"
    )
    calls = calls or tuple(call for piece in pieces for call in piece.tool_calls)
    if results and not words and not calls:
        return results
    return [*results, Message(role, words, calls, None, name, own_id)]


def read_call(call: Mapping[str, Any]) -> ToolCall:
    function = mapping(call.get("function")) or call
    keys = ("arguments", "args", "input")
    return ToolCall(
        name=label(first(function, "name", "toolName")) or "",
        arguments=text(next((function[key] for key in keys if key in function), None)),
        id=label(first(call, "call_id", "id", "toolCallId", "toolUseId")),
    )


def result_text(value: Any, depth: int = MAX_NESTING) -> str:
    """What a tool returned, out of the envelopes that frameworks and MCP put around it."""
    inner = parsed(value)
    if isinstance(inner, str):
        return inner
    if depth and isinstance(inner, dict):
        if is_message(inner) and "content" in (fields := unboxed(inner)):
            return result_text(fields["content"], depth - 1)
        if "raw_output" in inner:
            return result_text(inner.get("blocks") or inner["raw_output"], depth - 1)
        keys = inner.keys() - _RESULT_TRIMMINGS
        if inner.get("type") == "text":
            keys -= {"id"}
        if len(keys) == 1 and keys <= {"output", "result", "content", "text", "value", "json"}:
            return result_text(inner[keys.pop()], depth - 1)
    if depth and isinstance(inner, list) and inner and all(map(_is_text_block, inner)):
        return "\n".join(result_text(block, depth - 1) for block in inner)
    return text(value)


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and (
        block.get("type") == "text" or block.keys() in ({"text"}, {"json"})
    )


def _gather(value: Any, role: Role, depth: int) -> list[Message]:
    if isinstance(value, str):
        return [Message(role, value)] if value else []
    if not depth:
        return []
    if isinstance(value, list | tuple):
        if is_message(value):
            return read_message(value, role)
        return [message for item in value for message in _gather(item, role, depth - 1)]
    if not isinstance(value, dict):
        return []
    if is_message(value):
        return read_message(value, role)
    if value.get("type") in _CALL_PARTS + _RESULT_PARTS:
        return _from_part(value)
    if held := first(value, *_HOLDERS, "input" if role == "user" else "output", "prompt"):
        stated = first(value, *_INSTRUCTIONS) or first(mapping(value.get("config")), *_INSTRUCTIONS)
        instructions = read_instructions(stated) if role == "user" else ()
        return [*instructions, *_gather(held, role, depth - 1)]
    if is_message(value.get("content")):
        return read_message(value["content"], role)
    if value.get("type") != "reasoning" and value.keys() & {"content", "parts", "tool_calls"}:
        return read_message(value, role)
    return _gather(value.get("text"), role, depth - 1)


def _from_content(content: Any) -> list[Message]:
    if isinstance(content, list | tuple):
        return [piece for part in content for piece in _from_part(part)]
    if isinstance(content, dict):
        return _from_part(content) or [Message("user", text(content))]
    return [] if content is None else [Message("user", text(content))]


def _from_part(part: Any) -> list[Message]:
    """Reasoning and media are left out: they are not what the message says."""
    if not isinstance(part, dict):
        return [Message("user", part)] if isinstance(part, str) else []
    kind = part.get("type")
    call = part if kind in _CALL_PARTS else first(part, "toolUse", "function_call", "functionCall")
    if isinstance(call, dict):
        return [Message("assistant", tool_calls=(read_call(call),))]
    result = first(part, "toolResult", "function_response", "functionResponse")
    if isinstance(result := part if kind in _RESULT_PARTS else result, dict):
        call_id = first(result, "call_id", "toolCallId", "toolUseId", "tool_use_id", "id")
        returned = result_text(first(result, "response", "result", "output", "content"))
        name = label(first(result, "name", "toolName"))
        return [Message("tool", returned, tool_call_id=label(call_id), name=name)]
    if kind in _TEXT_PARTS and not part.get("thought"):
        words = first(part, "text", "content", "refusal")
        return [] if words is None else [Message("user", text(words))]
    return []
