"""The content blocks of Converse, whose one key names their kind."""

from lextrace._providers import parts
from lextrace._providers.parts import Json

BOOKKEEPING = ("cachePoint",)
PAYLOADS = ("input", "json")


def read_block(block: Json) -> Json | None:
    if use := block.get("toolUse"):
        return parts.tool_call(use.get("toolUseId"), use.get("name"), use.get("input"))
    if result := block.get("toolResult"):
        content = result.get("content") or []
        values = [each.get("json", each.get("text")) for each in content]
        kept = [value for value in values if value is not None]  # Not an image or a document.
        return parts.tool_result(result.get("toolUseId"), kept[0] if len(kept) == 1 else kept)
    if thought := block.get("reasoningContent"):
        return parts.reasoning((thought.get("reasoningText") or {}).get("text"))
    if guarded := (block.get("guardContent") or {}).get("text"):
        return parts.text(guarded.get("text") or "")
    return None
