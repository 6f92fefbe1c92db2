"""A message of any provider, read into the form of OpenTelemetry's GenAI convention.

>>> read_message({"role": "model", "parts": [{"text": "Hi"}]})
{'role': 'assistant', 'parts': [{'type': 'text', 'content': 'Hi'}]}
"""

from collections.abc import Mapping
from typing import Any

from lextrace._providers import parts
from lextrace._providers.anthropic import messages as anthropic
from lextrace._providers.bedrock import messages as bedrock
from lextrace._providers.gemini import messages as gemini
from lextrace._providers.langchain import messages as langchain
from lextrace._providers.openai import messages as openai
from lextrace._providers.parts import BlockReader, ItemReader, Json

ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
# The keys of a message that hold what it says.
MEANINGFUL = frozenset((*openai.MEANINGFUL, *gemini.MEANINGFUL, *langchain.MEANINGFUL))
# Keys at any depth that frameworks add and remove without changing what is said.
BOOKKEEPING = frozenset((*openai.BOOKKEEPING, *anthropic.BOOKKEEPING, *bedrock.BOOKKEEPING))
# Keys that hold a tool's own data, in which nothing is bookkeeping.
PAYLOADS = frozenset(
    key for provider in (openai, anthropic, gemini, bedrock, langchain) for key in provider.PAYLOADS
)

_ITEM_READERS: tuple[ItemReader, ...] = (gemini.read_item, openai.read_item)
_BLOCK_READERS: tuple[BlockReader, ...] = (
    gemini.read_block,
    anthropic.read_block,
    openai.read_block,
    langchain.read_block,
    bedrock.read_block,
)


def read_message(message: Mapping[str, Any]) -> Json:
    """`message` is plain data: dicts and lists, with no SDK object in it."""
    for read_item in _ITEM_READERS if "type" in message else ():
        if (item := read_item(message)) is not None:
            return {**item, "parts": [_with_plain_result(part) for part in item["parts"]]}
    role = ROLES.get(str(message.get("role")), "user")
    content = message.get("content", message.get("parts"))
    if role == "tool" and "parts" not in message:
        found = [_with_plain_result(parts.tool_result(message.get("tool_call_id"), content))]
    else:
        found = read_parts(content or message.get("refusal"))
    legacy = message.get("function_call")
    if calls := message.get("tool_calls") or (legacy and [legacy]):
        # LangChain repeats a message's calls among its blocks.
        found = [part for part in found if part["type"] != "tool_call"]
        found += map(openai.read_call, calls)
    if found and all(part["type"] == "tool_call_response" for part in found):
        role = "tool"
    name = message.get("name")
    return {"role": role, "parts": found, **({"name": name} if name else {})}


def read_parts(content: Any) -> list[Json]:
    """Content that is a string, a block or a list of either."""
    if isinstance(content, str):
        return [parts.text(content)] if content else []
    blocks = content if isinstance(content, list | tuple) else [content]
    return [
        _read_block(block) if isinstance(block, dict) else parts.text(str(block))
        for block in blocks
        if block
    ]


def text_of(message: Mapping[str, Any]) -> str:
    """The words of a message of any provider, without its reasoning, calls and results."""
    found = read_message(message)["parts"]
    return "\n".join(str(part["content"]) for part in found if part["type"] == "text")


def _read_block(block: Json) -> Json:
    kind = block.get("type")
    if "text" in block and (kind is None or kind in parts.TEXT_BLOCKS) and not block.get("thought"):
        return parts.text(block["text"])
    for read_block in _BLOCK_READERS:
        if (part := read_block(block)) is not None:
            return _with_plain_result(part)
    # Images and files are named but not kept: they are large, and their URLs hold signatures.
    return {"type": str(kind or next(iter(block)))}


def _with_plain_result(part: Json) -> Json:
    """A tool's result may be blocks too, of which only the text is kept."""
    blocks = part.get("response")
    if isinstance(blocks, list) and all(parts.kind_of(block) for block in blocks):
        texts = (str(each.get("content", "")) for each in read_parts(blocks))
        return {**part, "response": "\n".join(texts)}
    return part
