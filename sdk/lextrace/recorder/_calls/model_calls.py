"""A call to a model: one step, however many layers it passed through."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from lextrace._providers.parts import Json
from lextrace._providers.usage import token_counts
from lextrace.recorder._calls import fields
from lextrace.recorder._calls.exchange import Exchange
from lextrace.recorder._calls.reply import Reply
from lextrace.recorder._calls.verdicts import Offered, judged
from lextrace.recorder._privacy import to_json
from lextrace.recorder._steps import LiveStep
from lextrace.streams import Assembly

_LABELS = ("model", "usage", "finish_reason", "reasoning_effort", "response_id")  # Not a client's.

# The framework's call that the next request belongs to.
awaiting_request: ContextVar["ModelCall | None"] = ContextVar("lextrace.call", default=None)


class ModelCall:
    def __init__(self, step: LiveStep) -> None:
        self.step = step
        self.exchange: Exchange | None = None

    @property
    def takes_request(self) -> bool:
        """Its first request, or a retry."""
        return not self.step.ended and not (self.exchange and self.exchange.accepted)

    def exchange_ended(self, error: BaseException | None) -> None:
        """A framework ends its call itself."""

    def record_hops(self, hops: fields.Hops) -> None:
        step, label = self.step, self.step.privacy.label
        shown = {
            field: values if field in _LABELS else {hop: label(v) for hop, v in values.items()}
            for field, values in hops.items()
        }
        step.set("lextrace.hops", to_json(shown))
        step.set("lextrace.correlation_id", shown.get("correlation_id", {}).get("request"))
        if (effort := hops.get("reasoning_effort", {}).get("request")) is not None:
            step.set("gen_ai.request.reasoning.level", str(effort))

    def record_reply(
        self, reply: Reply, read: Assembly, tools: Any, handed_on: Sequence[Json] | None
    ) -> None:
        step, offered = self.step, Offered(tools)
        if step.wants_text and (definitions := offered.definitions()):
            step.set("gen_ai.tool.definitions", to_json(definitions))
        if self.exchange is None or self.exchange.streamed:
            step.set("lextrace.chunks", reply.log(step.privacy))
        if reply.whole and (calls := judged(read, offered, handed_on, step.privacy)):
            refused = any(p["rule"] != "misassembled" for c in calls for p in c["problems"])
            step.set("lextrace.calls", to_json(calls))
            step.set("lextrace.verdict", "refuse" if refused else read.verdict)

    def record_outcome(
        self, id: str | None, model: str | None, finish: str | None, usage: Mapping[str, Any]
    ) -> None:
        self.step.set("gen_ai.response.id", id)
        self.step.set("gen_ai.response.model", model)
        self.step.set("gen_ai.response.finish_reasons", [str(finish)] if finish else None)
        names = ("input_tokens", "output_tokens", "cache_read.input_tokens")
        for name, count in zip(names, token_counts(usage), strict=True):
            self.step.set(f"gen_ai.usage.{name}", count)
        self.step.set("server.address", self.exchange and self.exchange.host)
