"""The parts of a message, as OpenTelemetry's GenAI convention spells them."""

from collections.abc import Callable, Mapping
from typing import Any

from lextrace._providers.fields import fields

Json = dict[str, Any]
BlockReader = Callable[[Json], Json | None]  # None for a block of another provider.
ItemReader = Callable[[Mapping[str, Any]], Json | None]

CALL_BLOCKS = ("tool_use", "tool_call", "function_call")
TEXT_BLOCKS = ("text", "input_text", "output_text", "text-plain")


def kind_of(block: object) -> Any:
    return block.get("type") if isinstance(block, Mapping) else None


def text(content: Any) -> Json:
    return {"type": "text", "content": content}


def joined(content: Any) -> str:
    """Text that comes either as a string or as a list of text blocks."""
    blocks = content if isinstance(content, list | tuple) else [content]
    pieces = (block if isinstance(block, str) else fields(block).get("text") for block in blocks)
    return "".join(piece for piece in pieces if isinstance(piece, str))


def reasoning(content: Any) -> Json:
    return {"type": "reasoning", "content": joined(content)}


def tool_call(id: Any, name: Any, arguments: Any) -> Json:
    return {"type": "tool_call", "id": id, "name": name, "arguments": arguments}


def tool_result(id: Any, response: Any, name: Any = None) -> Json:
    named = {"name": name} if name else {}
    return {"type": "tool_call_response", "id": id, "response": response, **named}
