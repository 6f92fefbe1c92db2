"""The messages of Chat Completions, and the input items of Responses."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers import parts
from lextrace._providers.parts import Json

MEANINGFUL = (
    *("role", "content", "name", "tool_calls", "tool_call_id", "function_call", "refusal"),
    *("arguments", "input", "output", "call_id"),
)
BOOKKEEPING = ("id", "index", "prompt_cache_breakpoint")
PAYLOADS = ("arguments", "input")

_CALL_INPUTS = ("arguments", "input", "action", "actions", "operation")


def read_item(item: Mapping[str, Any]) -> Json | None:
    """An item of Responses that is not a message. Each kind of tool has two such types."""
    kind = item.get("type")
    if not isinstance(kind, str) or "role" in item or "text" in item:
        return None
    if kind.endswith(("_call_output", "_search_output")):
        result = parts.tool_result(item.get("call_id") or item.get("id"), item.get("output"))
        return {"role": "tool", "parts": [result]}
    if is_call_item(item):
        return {"role": "assistant", "parts": [read_call_item(item)]}
    if "content" in item and kind not in ("reasoning", "compaction"):
        return None
    return {"role": "assistant", "parts": []}  # Reasoning, or the work of the provider's tools.


def is_call_item(item: Mapping[str, Any]) -> bool:
    """Whether the app is to answer it. The calls of the provider's own tools have no `call_id`."""
    kind = str(item.get("type"))
    return kind == "function_call" or (kind.endswith("_call") and bool(item.get("call_id")))


def read_call_item(item: Mapping[str, Any]) -> Json:
    name = item.get("name") or str(item.get("type")).removesuffix("_call")
    given = next((item[key] for key in _CALL_INPUTS if item.get(key) is not None), None)
    return parts.tool_call(item.get("call_id") or item.get("id"), name, given)


def read_block(block: Json) -> Json | None:
    kind = block.get("type")
    if kind == "refusal":
        return parts.text(block.get("refusal") or "")
    if kind in ("function_call", "custom_tool_call") and "name" in block:
        return read_call_item(block)
    return None


def read_call(call: Mapping[str, Any]) -> Json:
    """An entry of a chat message's `tool_calls`. LangChain's have no `function` around them."""
    if custom := call.get("custom"):
        return parts.tool_call(call.get("id"), custom.get("name"), custom.get("input"))
    function = call.get("function") or call
    arguments = function.get("arguments", function.get("args"))
    return parts.tool_call(call.get("id"), function.get("name"), arguments)
