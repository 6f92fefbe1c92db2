"""See a LangChain model's chunks before LangChain "repairs" the calls in them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import attrgetter
from typing import Any
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolCall
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from lextrace.streams._assembler import Assembler, report_assembly
from lextrace.streams._results import Assembly, RefusedCall
from lextrace.tools._problems import excerpt

# Kept on the message, so that a refusal outlives an interrupt and a checkpoint.
REFUSED = "lextrace_refused"


class Witness(BaseCallbackHandler):
    """Assembles every model call made in its block, and keeps those that LangChain misread."""

    run_inline = True
    raise_error = True  # A guard that failed has vouched for nothing.

    def __init__(self) -> None:
        self._streams: defaultdict[UUID, Assembler] = defaultdict(lambda: Assembler("langchain"))
        self._evented: set[UUID] = set()
        self._misread: dict[str | None, Assembly] = {}

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **kwargs: Any) -> None:
        chunk: Any = kwargs.get("chunk")
        if message := getattr(chunk, "message", None):
            # In an event stream the finish reason has not reached the message yet.
            metadata = (chunk.generation_info or {}) | message.response_metadata
            self._streams[run_id].feed({**vars(message), "response_metadata": metadata})

    def on_stream_event(self, event: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._evented.add(run_id)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        first = next((each for answers in response.generations for each in answers), None)
        message = getattr(first, "message", None)
        if not isinstance(message, AIMessage):
            return
        assembly = self._streams[run_id].result()
        if not (assembly.tool_calls or assembly.refused):
            assembly = _reread(message, streamed=run_id in self._evented)
        ours = [(call.name, call.arguments) for call in assembly.tool_calls]
        theirs = [(call["name"], call["args"]) for call in message.tool_calls]
        if assembly.refused or ours != theirs or message.invalid_tool_calls:
            self._misread[message.id] = assembly
            if not assembly.refused:  # A refusal is reported where the tool would have run.
                report_assembly(assembly)

    def truthful(self, message: AIMessage) -> AIMessage:
        """`message`, or a copy with the calls as they really came. A refused one is left empty."""
        if (assembly := self._misread.get(message.id)) is None:
            return message
        calls, refused = [], {}
        everything: list[Any] = [*assembly.tool_calls, *assembly.refused]
        for call in sorted(everything, key=attrgetter("call")):
            id = call.id or f"call_{uuid4().hex}"
            if isinstance(call, RefusedCall):
                raw = excerpt(call.raw)
                refused[id] = {"reason": call.reason, "message": call.message, "arguments": raw}
            arguments = getattr(call, "arguments", {})
            calls.append(
                ToolCall(name=call.name or "unnamed", args=arguments, id=id, type="tool_call")
            )
        update = {
            "tool_calls": calls,
            "invalid_tool_calls": [],
            "content": _with_calls(message.content, calls),
            "response_metadata": message.response_metadata
            | ({REFUSED: refused} if refused else {}),
        }
        return message.model_copy(update=update)


def _reread(message: AIMessage, *, streamed: bool) -> Assembly:
    """LangChain parses these strictly, but in an event stream it makes `{}` of nothing at all."""
    calls = [{**c, "args": c["args"] or (None if streamed else {})} for c in message.tool_calls]
    assembler = Assembler("langchain")
    assembler.feed({**vars(message), "type": "ai", "tool_calls": calls, "tool_call_chunks": ()})
    return assembler.result()


def _with_calls(content: Any, calls: list[ToolCall]) -> Any:
    """Some providers repeat each call in the content, and would be sent the broken text back."""
    if isinstance(content, str):
        return content
    by_id = {call["id"]: call for call in calls}

    def mended(block: Any) -> Any:
        if not isinstance(block, dict):
            return block
        if (call := by_id.get(block.get("call_id") or block.get("id"))) is None:
            return block
        if block["type"] == "function_call":
            return {**block, "arguments": json.dumps(call["args"], ensure_ascii=False)}
        if block["type"] == "tool_use":
            return {
                "type": "tool_use",
                "id": call["id"],
                "name": call["name"],
                "input": call["args"],
            }
        return {key: block[key] for key in ("index", "extras") if key in block} | call

    return list(map(mended, content))


_WITNESS: ContextVar[Witness | None] = ContextVar("lextrace_witness", default=None)
register_configure_hook(_WITNESS, inheritable=False)


@contextmanager
def witnessing() -> Iterator[Witness]:
    witness = Witness()
    token = _WITNESS.set(witness)
    try:
        yield witness
    finally:
        _WITNESS.reset(token)
