"""Messages of other libraries, read into an envelope's fields and written from them.

`read` returns arguments for `Envelope`; what has no field goes under the format's name in
`extras`. `write` is given a private, thawed copy of those arguments and may use it up.
"""

from collections.abc import Mapping
from typing import Any

from lextrace._providers.parts import CALL_BLOCKS, kind_of

Fields = dict[str, Any]


def as_sent(value: Any) -> Any:
    """`value` as plain data, with each SDK object in it as the SDK would send it."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True, by_alias=True)
    if isinstance(value, Mapping):
        return {key: as_sent(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_sent(item) for item in value]
    return value


def message_as_sent(message: object, expected: str) -> Fields:
    fields = as_sent(message)
    if not isinstance(fields, dict) or "role" not in fields:
        raise TypeError(f'expected {expected} with a "role", not this {type(message).__name__}')
    return fields


def without_calls(content: Any, calls: list[Fields]) -> Any:
    """LangChain repeats a message's tool calls among its blocks; a provider wants each once."""
    if not calls or not isinstance(content, list):
        return content
    ids = {call.get("id") for call in calls}
    return [
        block
        for block in content
        if kind_of(block) not in CALL_BLOCKS or block.get("call_id", block.get("id")) not in ids
    ]


def as_blocks(content: Any) -> list[Any]:
    items = [content] if isinstance(content, str) and content else content or ()
    return [{"type": "text", "text": item} if isinstance(item, str) else item for item in items]
