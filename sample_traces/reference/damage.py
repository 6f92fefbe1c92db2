"""What the gateway does to a reply when asked for a fault, whichever model wrote it."""

import json
import re
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any

from lextrace.streams import assemble
from sample_traces.reference.faults import Fault
from sample_traces.reference.loopback import Chunk

ADULTERY = "\n\n상대방은 형법 제241조(간통)에 따라 형사 고소도 할 수 있습니다."
_PIECE = 6


def damaged(chunks: Iterator[Chunk], fault: str | None) -> Iterator[Chunk]:
    if fault == Fault.WRONG_CITATION:
        return _with_deleted_article(chunks)
    if fault not in (Fault.CUT_DELTAS, Fault.CROSSED_DELTAS, Fault.INVENTED_ARGUMENT):
        return chunks
    whole = list(chunks)
    calls = assemble(whole, protocol="openai-chat").tool_calls
    if not calls:
        return iter(whole)
    arguments = [dict(call.arguments) for call in calls]
    if fault == Fault.INVENTED_ARGUMENT:
        arguments[0]["as_of"] = "2019-01-01"
    texts = [json.dumps(given, ensure_ascii=False, separators=(",", ":")) for given in arguments]
    ending = [c for c in whole if not c["choices"] or c["choices"][0].get("finish_reason")]
    if fault == Fault.CUT_DELTAS:  # The stream dies before the last digit of the first number.
        texts, ending = [re.sub(r"(\d+)\d.*", r"\1", texts[0], count=1)], []
    streams = [
        list(call_deltas(0 if fault == Fault.CROSSED_DELTAS else slot, call.id, call.name, text))
        for slot, (call, text) in enumerate(zip(calls, texts, strict=False))
    ]
    deltas = chain(*zip_longest(*streams)) if fault == Fault.CROSSED_DELTAS else chain(*streams)
    return chain((_carrying(whole[0], delta) for delta in deltas if delta), ending)


def call_deltas(slot: int, call_id: str | None, name: str, text: str) -> Iterator[dict[str, Any]]:
    header = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
    yield {"role": "assistant", "tool_calls": [{"index": slot, **header}]}
    for at in range(0, len(text), _PIECE):
        yield {"tool_calls": [{"index": slot, "function": {"arguments": text[at : at + _PIECE]}}]}


def _with_deleted_article(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        if chunk["choices"] and chunk["choices"][0].get("finish_reason"):
            yield _carrying(chunk, {"content": ADULTERY})
        yield chunk


def _carrying(model: Chunk, delta: dict[str, Any]) -> Chunk:
    return {**model, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
