"""The faults that can be switched on, and the pieces of faulty client code behind two of them."""

from collections.abc import AsyncIterator
from enum import StrEnum
from typing import Any

from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI

HEADER = "x-inject-fault"  # Asks the gateway to damage one reply.


class Fault(StrEnum):
    IN_PLACE_MERGE = "in-place-merge"
    DROPPED_CHUNK_METADATA = "dropped-chunk-metadata"
    REBUILT_CHUNKS = "rebuilt-chunks"
    LOST_CONTEXT = "lost-context"
    CUT_DELTAS = "cut-deltas"
    CROSSED_DELTAS = "crossed-deltas"
    INVENTED_ARGUMENT = "invented-argument"
    WRONG_CITATION = "wrong-citation"


class RebuildingChat(ChatOpenAI):
    """Copies each chunk and forgets some of it, as home-made wrappers do."""

    async def _astream(self, *args: Any, **kwargs: Any) -> AsyncIterator[ChatGenerationChunk]:
        async for chunk in super()._astream(*args, **kwargs):
            kept = {k: v for k, v in (chunk.generation_info or {}).items() if "gateway" not in k}
            message = chunk.message.model_copy(update={"usage_metadata": None})
            yield ChatGenerationChunk(message=message, generation_info=kept)
