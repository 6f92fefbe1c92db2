"""Gemini's parts (camelCase on the wire, snake_case in the SDK), and the steps of Interactions."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers import parts
from lextrace._providers.parts import Json

MEANINGFUL = ("parts", "text", "result")
PAYLOADS = ("args", "response", "result")
CONTENT_TYPES = ("text", "image", "audio", "video", "document")


def read_item(step: Mapping[str, Any]) -> Json | None:
    """A step of an interaction. Its `function_call` is spelled as OpenAI's is."""
    match step.get("type"):
        case "model_output":
            return {"role": "assistant", "parts": [parts.text(parts.joined(step.get("content")))]}
        case "system_input":
            return {"role": "system", "parts": [parts.text(parts.joined(step.get("content")))]}
        case "function_result":
            result = parts.tool_result(step.get("call_id"), step.get("result"), step.get("name"))
            return {"role": "tool", "parts": [result]}
    return None


def read_block(block: Json) -> Json | None:
    if block.get("thought") and "text" in block:
        return parts.reasoning(block["text"])
    if call := block.get("functionCall") or block.get("function_call"):
        return parts.tool_call(call.get("id"), call.get("name"), call.get("args") or {})
    if answer := block.get("functionResponse") or block.get("function_response"):
        return parts.tool_result(answer.get("id"), answer.get("response"), answer.get("name"))
    return None
