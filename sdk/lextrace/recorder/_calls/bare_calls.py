"""A call made with a provider's SDK or by hand, with no framework around it."""

import os
import re
from asyncio import CancelledError
from collections.abc import Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import trace

from lextrace._providers.messages import read_message, read_parts
from lextrace._providers.parts import Json, tool_call
from lextrace._providers.protocol import Protocol
from lextrace.recorder._calls import fields
from lextrace.recorder._calls.exchange import Exchange
from lextrace.recorder._calls.model_calls import ModelCall, awaiting_request
from lextrace.recorder._mutations.messages import Seen
from lextrace.recorder._pipeline import Pipeline, is_own, library, scope_of
from lextrace.recorder._privacy import to_json
from lextrace.recorder._steps import LiveStep, current
from lextrace.streams import Assembly

_SDK_INSTRUMENTOR = re.compile(r"instrumentation\.(openai|anthropic|google_gen\w*ai)(_v2|\.v1)?$")


@dataclass(slots=True)
class Turn:
    """Outside any run, a call and those that bring its tools' results are still one trace."""

    trace_id: int
    asked: set[str | None] = field(default_factory=set)

    def is_answered_by(self, message: Json) -> bool:
        ids = {part.get("id") for part in message["parts"] if part["type"] == "tool_call_response"}
        return not self.asked.isdisjoint(ids)


last_turn: ContextVar[Turn | None] = ContextVar("lextrace.turn", default=None)
# The app's own message objects, of which the next request holds copies.
about_to_send: ContextVar[Sequence[Any]] = ContextVar("lextrace.history", default=())


class BareCall(ModelCall):
    def __init__(self, pipeline: Pipeline, protocol: Protocol, body: Json, model: Any) -> None:
        history = body.get(protocol.history) or ()
        sent = [{"content": history}] if isinstance(history, str) else history
        turn = last_turn.get()
        goes_on = turn and sent and turn.is_answered_by(read_message(sent[-1]))
        trace_id = turn.trace_id if turn and goes_on else 0
        step = LiveStep(
            pipeline, f"chat {model}", "chat", current(), twin=_twin(), trace_id=trace_id
        )
        super().__init__(step)
        self._turn = Turn(step.span.get_span_context().trace_id)
        last_turn.set(self._turn)
        step.blocks_caller = not body.get("stream") and protocol.name != "gemini"
        step.set("gen_ai.provider.name", protocol.provider)
        step.set("gen_ai.request.model", str(model))
        step.set("lextrace.library", library(protocol.distribution) or None)
        self._history: list[Seen] = []
        if objects := about_to_send.get():
            about_to_send.set(())
            self._history = step.read(objects)
        if step.wants_text:
            self._record_request(sent, body.get(protocol.instructions))

    def _record_request(self, sent: Sequence[Json], instructions: Any) -> None:
        messages = [read_message(message) for message in sent]
        self.step.set("gen_ai.input.messages", to_json(messages))
        if instructions:
            content = instructions.get("parts") if isinstance(instructions, dict) else instructions
            parts = read_parts(content)
            self.step.set("gen_ai.system_instructions", to_json(parts))

    def exchange_ended(self, error: BaseException | None) -> None:
        exchange = self.exchange
        assert exchange is not None
        step = self.step
        if step.ended:
            return
        try:
            read = exchange.reply.assembler.result()
            if exchange.status is not None and not exchange.accepted:
                step.fail(f"HTTP {exchange.status}", exchange.error_text)
                error = None
            elif read.error:
                step.fail("error_event", read.error)
                error = None
            elif read.finish_reason and isinstance(error, CancelledError | GeneratorExit):
                error = None  # An SDK closes the response as soon as it has seen the last event.
            self._record_response(exchange, read)
        finally:
            step.end(error)

    def _record_response(self, exchange: Exchange, read: Assembly) -> None:
        hops = fields.on_the_wire(exchange, read, self.step.pipeline.settings.fields)
        for values in hops.values():
            if (value := next(iter(values.values()))) is not None:
                values["record"] = value
        ids = [call.id for call in read.tool_calls] + [call.id for call in read.refused]
        self._turn.asked.update(id for id in ids if isinstance(id, Hashable))
        self._continue_history(hops)
        self.record_hops(hops)
        tools = exchange.body.get("tools") or exchange.body.get("functions")
        self.record_reply(exchange.reply, read, tools, None)
        self.record_outcome(read.id, read.model, read.finish_reason, read.provider_usage)
        if self.step.wants_text and exchange.accepted:
            self.step.set("gen_ai.output.messages", to_json([_message(read)]))

    def _continue_history(self, hops: fields.Hops) -> None:
        """Outside any run, a call continues the one whose last message is in its history."""
        history, self._history = self._history, []
        if not history or self.step.parent is not None:
            return
        earlier = next(filter(None, (seen.ended_call for seen in reversed(history[:-1]))), None)
        conversation, carried = earlier or (os.urandom(8).hex(), {})
        for name, values in hops.items():
            if values.get("request", "") is None and carried.get(name) is not None:
                values["earlier"] = carried[name]
        history[-1].ended_call = (
            conversation,
            {name: at.get("request") for name, at in hops.items()},
        )
        self.step.set("gen_ai.conversation.id", conversation)


def _message(read: Assembly) -> Json:
    texts = (("reasoning", read.reasoning), ("text", read.text))
    parts: list[Json] = [{"type": kind, "content": text} for kind, text in texts if text]
    calls = [(c.call, c.id, c.name, c.arguments) for c in read.tool_calls]
    cut = [(c.call, c.id, c.name, c.raw) for c in read.refused]
    parts += [tool_call(*call[1:]) for call in sorted([*calls, *cut])]
    return {"role": "assistant", "parts": parts, "finish_reason": read.finish_reason or ""}


def _twin() -> trace.Span | None:
    span = trace.get_current_span()
    if not span.is_recording() or is_own(span):
        return None
    attributes = getattr(span, "attributes", None) or {}
    is_call = (
        _SDK_INSTRUMENTOR.search(scope_of(span))
        or attributes.get("openinference.span.kind") == "LLM"
        or attributes.get("gen_ai.operation.name") in ("chat", "generate_content")
    )
    return span if is_call else None


def begin_exchange(
    pipeline: Pipeline, protocol: Protocol, body: Json, model: str | None
) -> tuple[ModelCall, Exchange]:
    call = awaiting_request.get()
    if call is None or not call.takes_request:
        call = BareCall(pipeline, protocol, body, model or body.get("model") or "")
    call.exchange = Exchange(call.step, protocol, body, model)
    return call, call.exchange
