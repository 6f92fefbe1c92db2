"""Anthropic Messages, where every content block is opened and closed by an event."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from lextrace._providers.draft import Draft, DraftCall
from lextrace._providers.fields import fields
from lextrace._providers.parts import Json, kind_of
from lextrace._providers.protocol import Carried, Protocol, listed, messages_under
from lextrace._providers.reader import Fields, Reader

SCHEMA_FAILED = "schema_enforcement_failed"  # None of such a response's calls may run.
_CUTTING = ("max_tokens", "model_context_window_exceeded", "server_timeout", "refusal")
_NOT_METADATA = frozenset(
    {"id", "model", "type", "role", "content", "usage", "stop_reason", "delta"}
)


class AnthropicReader(Reader):
    def __init__(self, draft: Draft, choice: int) -> None:
        super().__init__(draft, choice)
        self._last: DraftCall | None = None  # The latest block, if it is a call.
        self._last_is_incomplete = False
        self._resumable = False

    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return str(chunk.get("type")).startswith(("message_", "content_block_"))

    def read(self, chunk: Fields) -> None:
        draft = self.draft
        slot = chunk.get("index")
        delta = fields(chunk.get("delta"))
        match chunk.get("type"), delta.get("type"):
            case "message_start", _:
                message = fields(chunk.get("message"))
                draft.identify(message.get("id"), message.get("model"))
                self._resumable = message.get("incomplete_content") is not None
                # A call made by the model's own code comes whole, inside the first event.
                for index, block in enumerate(message.get("content") or ()):
                    self._start(index, fields(block))
                draft.close_all()
                self._read_message(message, message)
            case "message_delta", _:
                draft.add_metadata(chunk, _NOT_METADATA)
                self._read_message(delta, chunk)
            case "content_block_start", _:
                self._start(slot, fields(chunk.get("content_block")))
            case "content_block_delta", "text_delta":
                draft.add_text(delta.get("text"))
            case "content_block_delta", "thinking_delta":
                draft.add_text(delta.get("thinking"), reasoning=True)
            case "content_block_delta", "input_json_delta" if slot not in self.skipped_slots:
                text = delta.get("partial_json")
                draft.extend(draft.owner(slot, None, text), arguments=text)
            case "content_block_stop", _ if slot not in self.skipped_slots:
                if call := draft.latest(slot):
                    call.closed = True
                    if chunk.get("incomplete"):
                        call.refusal, self._last_is_incomplete = "truncated", call is self._last

    def _read_message(self, message: Fields, event: Fields) -> None:
        self.draft.add_metadata(message, _NOT_METADATA)
        self.draft.add_usage(event.get("usage"), "input_tokens", "output_tokens")
        reason = message.get("stop_reason")
        self.draft.finish_reason = reason or self.draft.finish_reason
        if reason in _CUTTING:
            self._cut_last()
        elif reason == SCHEMA_FAILED:
            self.draft.refuse_all("schema")

    def _cut_last(self) -> None:
        """A block that is cut off gets its stop event too, perhaps before any of its input."""
        if self._last:
            self._last.closed = False

    def _start(self, slot: int | None, block: Fields) -> None:
        draft = self.draft
        kind = str(block.get("type"))
        if kind == "fallback":
            self._fall_back(block)
        if self._last and self._last_is_incomplete:  # The response goes on without it.
            draft.withdraw(self._last)
        self._last, self._last_is_incomplete = None, False
        if kind.endswith("_tool_use"):
            self.skipped_slots.add(slot)
        elif kind == "tool_use":
            self.skipped_slots.discard(slot)
            call = self._last = draft.known(slot, block.get("id")) or draft.open(slot)
            draft.extend(call, block.get("id"), block.get("name"), block.get("input") or None)
        else:
            self.read_content([block])

    def _fall_back(self, block: Fields) -> None:
        """Another model takes over. In a resumable response, only its calls are to be run."""
        self.draft.identify(None, fields(block.get("to")).get("model"))
        self._cut_last()
        for call in self.draft.calls if self._resumable else ():
            if not call.withdrawn:
                self.draft.withdraw(call)


def _carried(event: Json) -> Carried:
    message = event.get("message") or event
    finish = (event.get("delta") or message).get("stop_reason")
    return message.get("id"), message.get("model"), message.get("usage"), finish


def _tools(body: Json) -> Iterator[Any]:
    """A message may add a tool, and a compaction restates the additions that it replaces."""
    yield from listed(body.get("tools"))
    for message in listed(body.get("messages")):
        for block in listed(fields(message).get("content")):
            changes = block.get("tool_changes") if kind_of(block) == "compaction" else [block]
            for change in listed(changes):
                tool = change.get("tool") if kind_of(change) == "tool_addition" else None
                if kind_of(tool) == "tool_definition":
                    yield fields(tool).get("definition")


ANTHROPIC = Protocol(
    name="anthropic-messages",
    provider="anthropic",
    distribution="anthropic",
    path=re.compile(r"/v1/messages/?$|/anthropic/models/(?P<model>[^/:]+):(streamR|r)awPredict$"),
    is_request=lambda body: "messages" in body and ("model" in body or "anthropic_version" in body),
    messages=messages_under("messages"),
    tools=_tools,
    instructions=("system",),
    carried=_carried,
    reasons=lambda event: "thinking" in (event.get("delta") or ()),
    as_events=lambda body: iter([{"type": "message_start", "message": body}]),
)
ANTHROPIC_ON_BEDROCK = replace(
    ANTHROPIC,
    provider="aws.bedrock",
    path=re.compile(r"/model/(?P<model>.+)/invoke(-with-response-stream)?$"),
    stream_in_path=True,
)
