"""See a LangChain model's chunks before LangChain "repairs" the calls in them."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolCall
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook

from lextrace._providers.draft import Draft
from lextrace._providers.faults import CAUSES
from lextrace._providers.langchain.replies import LangChainReader
from lextrace._report import report
from lextrace.tools._problems import excerpt, refusal

# Kept on the message, so that a refusal outlives an interrupt and a checkpoint.
REFUSED = "lextrace_refused"


class Witness(BaseCallbackHandler):
    """Assembles every model call made in its block, and keeps those that LangChain misread."""

    run_inline = True
    raise_error = True  # A guard that failed has vouched for nothing.

    def __init__(self) -> None:
        self._streams: defaultdict[UUID, LangChainReader] = defaultdict(_reader)
        self._evented: set[UUID] = set()
        self._misread: dict[str | None, Draft] = {}

    def on_llm_new_token(self, token: Any, *, run_id: UUID, **kwargs: Any) -> None:
        chunk: Any = kwargs.get("chunk")
        if message := getattr(chunk, "message", None):
            # In an event stream the finish reason has not reached the message yet.
            metadata = (chunk.generation_info or {}) | message.response_metadata
            self._streams[run_id].read({**vars(message), "response_metadata": metadata})

    def on_stream_event(self, event: Any, *, run_id: UUID, **kwargs: Any) -> None:
        self._evented.add(run_id)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        first = next((each for answers in response.generations for each in answers), None)
        message = getattr(first, "message", None)
        if not isinstance(message, AIMessage):
            return
        draft = self._streams[run_id].draft
        if not draft.calls:
            draft = _reread(message, streamed=run_id in self._evented)
        read = draft.read_calls()
        ours = [(call.name, reading.arguments) for call, reading in read]
        theirs = [(call["name"], call["args"]) for call in message.tool_calls]
        refused = any(arguments is None or not name for name, arguments in ours)
        if refused or ours != theirs or message.invalid_tool_calls:
            self._misread[message.id] = draft
            faults = draft.all_faults(reading for _, reading in read)
            if faults and not refused:  # A refusal is reported where the tool would have run.
                report("stream", "recovered", faults=",".join(faults), protocol="langchain")

    def truthful(self, message: AIMessage) -> AIMessage:
        """`message`, or a copy with the calls as they really came. A refused one is left empty."""
        if (draft := self._misread.get(message.id)) is None:
            return message
        calls, refused = [], {}
        for call, reading in draft.read_calls():
            id = call.id or f"call_{uuid4().hex}"
            arguments = reading.arguments
            if arguments is None or not call.name:
                reason, arguments = reading.refusal or "missing_name", {}
                told = refusal(call.name, [CAUSES[reason]])
                refused[id] = {"reason": reason, "message": told, "arguments": excerpt(call.raw)}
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


def _reader() -> LangChainReader:
    return LangChainReader(Draft(takes_no_arguments=lambda name: True), choice=0)


def _reread(message: AIMessage, *, streamed: bool) -> Draft:
    """LangChain parses these strictly, but in an event stream it makes `{}` of nothing at all."""
    calls = [{**c, "args": c["args"] or (None if streamed else {})} for c in message.tool_calls]
    reader = _reader()
    reader.read({**vars(message), "type": "ai", "tool_calls": calls, "tool_call_chunks": ()})
    return reader.draft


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
