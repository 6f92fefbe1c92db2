"""What a message says: its blocks, how pieces of it join, and its canonical digest."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from enum import Enum
from itertools import groupby
from typing import Any

from lextrace._providers.parts import CALL_BLOCKS, kind_of
from lextrace.envelope.frozen import FrozenDict, FrozenList, freeze

Content = str | FrozenList | None
ContentLike = str | Sequence[Any] | Mapping[str, Any] | None
CACHE_HINT = "cache_control"


def freeze_content(content: ContentLike) -> Content:
    if content is None or isinstance(content, (str, list, FrozenList)):
        frozen: Content = freeze(content)
        return frozen
    if isinstance(content, Mapping):
        return FrozenList([content])
    if isinstance(content, tuple):
        return FrozenList(content)
    raise TypeError(f"content is text, a block or a list of blocks, not {type(content).__name__}")


def blocks_of(content: Content) -> list[Any]:
    """Any content as a list of blocks, bare text becoming a text block."""
    items = [content] if isinstance(content, str) and content else content or ()
    return [FrozenDict(type="text", text=item) if isinstance(item, str) else item for item in items]


def text_of(content: Content) -> str:
    if isinstance(content, str):
        return content
    kinds = ("text", "input_text", "output_text")
    return "".join(
        block.get("text") or "" for block in blocks_of(content) if kind_of(block) in kinds
    )


def join(pieces: Sequence[Content]) -> Content:
    """Text runs on until the first block; after that each piece is a block of its own."""
    first_block = next((i for i, p in enumerate(pieces) if isinstance(p, FrozenList)), len(pieces))
    texts = [piece for piece in pieces[:first_block] if isinstance(piece, str)]
    if first_block == len(pieces):
        return "".join(texts) if texts else None
    blocks = blocks_of("".join(texts))
    for piece in pieces[first_block:]:
        blocks.extend(piece if isinstance(piece, FrozenList) else blocks_of(piece))
    joined = []
    for streamed, group in groupby(blocks, _streamed_block):
        run = list(group)
        if streamed and len(run) > 1:
            run = [FrozenDict(run[0], text="".join(block["text"] for block in run))]
        joined.extend(run)
    return FrozenList(joined)


def _streamed_block(block: object) -> dict[str, Any] | None:
    """Pieces of one streamed block carry its index, and differ only in their text."""
    if isinstance(block, FrozenDict) and "index" in block and isinstance(block.get("text"), str):
        return {**block, "text": None}
    return None


def meaning_of(content: Content, calls: Sequence[tuple[Any, ...]]) -> list[Any]:
    """The blocks without stream indexes, cache hints and LangChain's repeats of the calls."""
    repeats = {digest_of(call) for call in calls}
    return [
        {key: value for key, value in block.items() if key not in (CACHE_HINT, "index")}
        if isinstance(block, FrozenDict)
        else block
        for block in blocks_of(content)
        if kind_of(block) not in CALL_BLOCKS or digest_of(_call_in(block)) not in repeats
    ]


def _call_in(block: FrozenDict) -> tuple[Any, ...]:
    return block.get("id"), block.get("name"), block.get("input", block.get("args"))


def digest_of(value: object) -> str:
    return hashlib.sha256(_spell(_canonical(value)).encode()).hexdigest()


def _spell(canonical: object) -> str:
    return json.dumps(canonical, separators=(",", ":"))


def _canonical(value: Any) -> Any:
    """Every container and rare type is tagged, so that no two values share a spelling."""
    if isinstance(value, Enum):
        return _canonical(value.value)
    if isinstance(value, float) and value.is_integer():
        return int(value)  # JavaScript hands 750.0 back as 750.
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        pairs = [(_spell(_canonical(key)), _canonical(item)) for key, item in value.items()]
        return ["map", sorted(pairs, key=lambda pair: pair[0])]
    if isinstance(value, list | tuple):
        return ["list", [_canonical(item) for item in value]]
    if isinstance(value, frozenset):
        return ["set", sorted(_spell(_canonical(item)) for item in value)]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(timezone.utc)
    return [type(value).__name__, str(value)]
