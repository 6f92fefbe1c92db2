"""Gemini's parts, which are camelCase on the wire and snake_case in the SDK."""

from lextrace._providers import parts
from lextrace._providers.parts import Json

MEANINGFUL = ("parts", "text")
PAYLOADS = ("args", "response")


def read_block(block: Json) -> Json | None:
    if block.get("thought") and "text" in block:
        return parts.reasoning(block["text"])
    if call := block.get("functionCall") or block.get("function_call"):
        return parts.tool_call(call.get("id"), call.get("name"), call.get("args") or {})
    if answer := block.get("functionResponse") or block.get("function_response"):
        return parts.tool_result(answer.get("id"), answer.get("response"), answer.get("name"))
    return None
