"""Messages of any provider or framework, in the form of OpenTelemetry's GenAI convention."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lextrace.recorder._mutations.messages import ROLES, Seen
from lextrace.recorder._privacy import to_json

Json = dict[str, Any]

_TEXT_BLOCKS = ("text", "input_text", "output_text", "text-plain", None)


def rendered(messages: Iterable[Seen]) -> str | None:
    """Each message is rendered once, however many calls send it."""
    pieces = []
    for seen in messages:
        if seen.rendered is None:
            seen.rendered = to_json(convert(seen.copy))
        pieces.append(seen.rendered)
    return f"[{','.join(pieces)}]" if pieces else None


def convert(message: Mapping[str, Any]) -> Json:
    role = ROLES.get(str(message.get("role")), "user")
    content = message.get("content", message.get("parts"))
    if message.get("type") == "function_call":
        call = tool_call(message.get("call_id"), message.get("name"), message.get("arguments"))
        return {"role": "assistant", "parts": [call]}
    if message.get("type") == "function_call_output":
        return {"role": "tool", "parts": [_result(message.get("call_id"), message.get("output"))]}
    if message.get("type") == "reasoning":
        return {"role": "assistant", "parts": []}
    if role == "tool" and "parts" not in message:
        parts = [_result(message.get("tool_call_id"), content)]
    else:
        parts = list(parts_of(content))
    if calls := message.get("tool_calls"):
        parts = [part for part in parts if part["type"] != "tool_call"]
        for call in calls:
            function = call.get("function") or call
            arguments = function.get("arguments", function.get("args"))
            parts.append(tool_call(call.get("id"), function.get("name"), arguments))
    if parts and all(part["type"] == "tool_call_response" for part in parts):
        role = "tool"
    name = message.get("name")
    return {"role": role, "parts": parts, **({"name": name} if name else {})}


def parts_of(content: Any) -> Iterator[Json]:
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            yield _part(block)
        elif block:
            yield {"type": "text", "content": str(block)}


def tool_call(id: Any, name: Any, arguments: Any) -> Json:
    return {"type": "tool_call", "id": id, "name": name, "arguments": arguments}


def _part(block: Json) -> Json:
    kind = block.get("type")
    if "text" in block and kind in _TEXT_BLOCKS:
        return {"type": "reasoning" if block.get("thought") else "text", "content": block["text"]}
    if kind in ("thinking", "reasoning"):
        return {"type": "reasoning", "content": block.get(kind) or ""}
    if kind in ("tool_use", "tool_call"):
        return tool_call(block.get("id"), block.get("name"), block.get("input", block.get("args")))
    if kind == "function_call" and "name" in block:
        return tool_call(block.get("call_id"), block["name"], block.get("arguments"))
    if kind == "tool_result":
        return _result(block.get("tool_use_id"), block.get("content"))
    if call := block.get("functionCall") or block.get("function_call"):
        return tool_call(call.get("id"), call.get("name"), call.get("args") or {})
    if answer := block.get("functionResponse") or block.get("function_response"):
        return _result(answer.get("id"), answer.get("response")) | {"name": answer.get("name")}
    # Images and files are named but not kept: they are large, and their URLs hold signatures.
    return {"type": str(kind or next(iter(block), "unknown"))}


def _result(id: Any, content: Any) -> Json:
    if isinstance(content, list) and all(isinstance(b, dict) and "type" in b for b in content):
        content = "\n".join(str(part.get("content", "")) for part in parts_of(content))
    return {"type": "tool_call_response", "id": id, "response": content}
