"""LangChain's standard content blocks. It passes a provider's own blocks on as they are."""

from lextrace._providers import parts
from lextrace._providers.parts import Json

MEANINGFUL = ("status",)
PAYLOADS = ("args",)


def read_block(block: Json) -> Json | None:
    match block.get("type"):
        case "reasoning":
            return parts.reasoning(block.get("reasoning") or block.get("summary"))
        case "tool_call":
            return parts.tool_call(block.get("id"), block.get("name"), block.get("args"))
    return None
