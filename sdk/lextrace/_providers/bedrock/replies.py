"""Bedrock's Converse, whose events each have one key that names their kind."""

import re
from collections.abc import Iterator

from lextrace._providers.draft import Draft
from lextrace._providers.fields import fields
from lextrace._providers.parts import Json
from lextrace._providers.protocol import Carried, Protocol, listed, messages_under
from lextrace._providers.reader import Fields, Reader

_EVENTS = frozenset(
    ("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop")
)
_CLOSING = ("tool_use", "end_turn", "stop_sequence")
_NOT_METADATA = frozenset({"usage", "p"})  # `p` is padding.


class ConverseReader(Reader):
    def __init__(self, draft: Draft, choice: int) -> None:
        super().__init__(draft, choice)
        self._last_slot: int | None = None

    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return not _EVENTS.isdisjoint(chunk)

    def read(self, chunk: Fields) -> None:
        for kind, value in chunk.items():
            event = fields(value)
            slot = event.get("contentBlockIndex")
            if kind == "contentBlockStart":
                self._start(slot, fields(fields(event.get("start")).get("toolUse")))
            elif kind == "contentBlockDelta":
                self._read_delta(slot, fields(event.get("delta")))
            elif kind == "messageStop":
                self._stop(event.get("stopReason"))
            elif kind == "metadata":
                self.draft.add_usage(event.get("usage"), "inputTokens", "outputTokens")
                self.draft.add_metadata(event, _NOT_METADATA)
            elif kind.endswith("Exception"):
                self.draft.fail(event)

    def _start(self, slot: int | None, use: Fields) -> None:
        self._last_slot = slot
        if use.get("type") == "server_tool_use":
            self.skipped_slots.add(slot)
        elif use:
            self.draft.extend(self.draft.open(slot), use.get("toolUseId"), use.get("name"))

    def _read_delta(self, slot: int | None, delta: Fields) -> None:
        draft, self._last_slot = self.draft, slot
        draft.add_text(delta.get("text"))
        draft.add_text(fields(delta.get("reasoningContent")).get("text"), reasoning=True)
        if "toolUse" in delta and slot not in self.skipped_slots:
            given = fields(delta["toolUse"]).get("input")
            draft.extend(draft.owner(slot, None, given), arguments=given)

    def _stop(self, reason: str | None) -> None:
        """A block that is cut off gets its stop event too, so only the reason tells."""
        draft = self.draft
        draft.finish_reason = reason
        draft.close_all()
        if reason not in _CLOSING and (last := draft.latest(self._last_slot)):
            last.closed = False
        if reason == "malformed_tool_use":
            draft.refuse_all("invalid_json")


def _carried(event: Json) -> Carried:
    usage = (event.get("metadata") or {}).get("usage")
    return None, None, usage, (event.get("messageStop") or {}).get("stopReason")


def _reasons(event: Json) -> bool:
    return "reasoningContent" in ((event.get("contentBlockDelta") or {}).get("delta") or ())


def _events(body: Json) -> Iterator[Json]:
    message = (body.get("output") or {}).get("message") or {}
    for slot, block in enumerate(message.get("content") or ()):
        delta = block
        if use := block.get("toolUse"):
            yield {"contentBlockStart": {"contentBlockIndex": slot, "start": block}}
            delta = {"toolUse": {"input": use.get("input") or None}}
        elif thought := block.get("reasoningContent"):
            delta = {"reasoningContent": thought.get("reasoningText")}
        yield {"contentBlockDelta": {"contentBlockIndex": slot, "delta": delta}}
    yield {"messageStop": {"stopReason": body.get("stopReason")}}
    yield {"metadata": {"usage": body.get("usage")}}


CONVERSE = Protocol(
    name="bedrock-converse",
    provider="aws.bedrock",
    distribution="botocore",
    path=re.compile(r"/model/(?P<model>.+)/converse(-stream)?$"),
    is_request=lambda body: "messages" in body or "promptVariables" in body,
    messages=messages_under("messages"),
    instructions=("system",),
    tools=lambda body: listed((body.get("toolConfig") or {}).get("tools")),
    carried=_carried,
    reasons=_reasons,
    as_events=_events,
    stream_in_path=True,
    stored=("promptVariables",),
)
