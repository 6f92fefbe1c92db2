"""Anthropic's content blocks, among which are its tool calls and their results."""

from lextrace._providers import parts
from lextrace._providers.parts import Json

BOOKKEEPING = ("cache_control",)
PAYLOADS = ("input",)


def read_block(block: Json) -> Json | None:
    match block.get("type"):
        case "thinking":
            return parts.reasoning(block.get("thinking"))
        case "tool_use":
            return parts.tool_call(block.get("id"), block.get("name"), block.get("input"))
        case "tool_result":
            return parts.tool_result(block.get("tool_use_id"), block.get("content"))
        case "search_result":
            return parts.text(parts.joined(block.get("content")))
        case "document" if parts.kind_of(block.get("source")) == "text":
            return parts.text(block["source"].get("data") or "")
    return None
