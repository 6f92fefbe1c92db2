"""OpenAI Chat Completions, and the many servers that imitate it."""

import re
from collections.abc import Iterator
from typing import Any

from lextrace._providers.draft import Draft
from lextrace._providers.fields import fields
from lextrace._providers.parts import Json, tool_call
from lextrace._providers.protocol import Carried, Protocol, first, listed, messages_under
from lextrace._providers.reader import Fields, Reader

_CLOSING = ("tool_calls", "stop", "function_call")
_NOT_METADATA = frozenset({"id", "model", "object", "choices", "usage", "error", "obfuscation"})


class ChatReader(Reader):
    def __init__(self, draft: Draft, choice: int) -> None:
        super().__init__(draft, choice)
        self._has_usage = False
        self._custom: dict[int | None, Json] = {}  # The latest free-text call in each slot.

    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return "choices" in chunk

    def read(self, chunk: Fields) -> None:
        if "type" in chunk and "choices" not in chunk:
            return  # The SDK's `.stream()` restates each chunk in events of its own.
        draft = self.draft
        draft.identify(chunk.get("id"), chunk.get("model"))
        if chunk.get("created") != 0:  # Azure's filter notes have a blank header.
            draft.add_metadata(chunk, _NOT_METADATA)
        if usage := chunk.get("usage"):
            if self._has_usage:
                draft.fault("repeated_usage")
            self._has_usage = True
            draft.add_usage(usage, "prompt_tokens", "completion_tokens")
        for choice in map(fields, chunk.get("choices") or ()):
            if (choice.get("index") or 0) == self.choice:
                self._read_choice(choice)

    def _read_choice(self, choice: Fields) -> None:
        draft = self.draft
        delta = fields(choice.get("delta"))
        self.read_content(delta.get("content"))
        draft.add_text(delta.get("reasoning_content") or delta.get("reasoning"), reasoning=True)
        draft.decline(delta.get("refusal"))
        for fragment in delta.get("tool_calls") or ():
            self._read_fragment(fields(fragment))
        if (legacy := delta.get("function_call")) and not delta.get("tool_calls"):
            function = fields(legacy)
            if function.get("name") or function.get("arguments"):
                self._read_fragment({"index": 0, "function": function})
        if audio := fields(delta.get("audio")):  # A spoken answer may end with only its expiry.
            draft.ended = bool(audio.get("expires_at")) and not audio.get("data")
        if reason := choice.get("finish_reason"):
            draft.finish_reason = reason
            if reason in _CLOSING:
                draft.close_all()
        if reason == "error" or choice.get("error"):
            draft.fail(choice.get("error"))

    def _read_fragment(self, fragment: Fields) -> None:
        function = fields(fragment.get("function"))
        slot, id, name = fragment.get("index"), fragment.get("id"), function.get("name")
        arguments = function.get("arguments")
        # Gateways fill in blank fields of both kinds, so only what a fragment holds tells its kind.
        if not name and arguments in (None, ""):
            if fragment.get("type") == "custom" or any(fields(fragment.get("custom")).values()):
                self._read_custom(slot, id, fields(fragment.get("custom")))
                return
            if self.draft.latest(slot) is None and (not id or slot in self.skipped_slots):
                return
        call, opened = self.draft.add_fragment(slot, id, name, arguments)
        if opened and slot != call.number + len(self.skipped_slots):
            self.draft.fault("irregular_index")
        if not opened and (id is not None or name is not None):
            self.draft.fault("repeated_header")

    def _read_custom(self, slot: int | None, id: str | None, custom: Fields) -> None:
        self.skipped_slots.add(slot)
        call = self._custom.get(slot)
        if call is None or (id and id != call["id"]):
            call = self._custom[slot] = tool_call(id, custom.get("name"), "")
            self.draft.other_calls.append(call)
        call["arguments"] += custom.get("input") or ""


def text_and_rest(chunk: Json) -> tuple[str, Json | None]:
    """The text of a chunk that adds nothing else, and the chunk without it; else `("", None)`.

    Text with half a character in it is not printable, and so goes the slow way.
    """
    try:
        (choice,) = chunk["choices"]
        text = choice["delta"]["content"]
        if text and text.isprintable() and len(choice["delta"]) == 1 and not choice.get("index"):
            return text, {**chunk, "choices": {**choice, "delta": None}, "obfuscation": None}
    except (KeyError, ValueError, TypeError, AttributeError):
        pass
    return "", None


def _carried(event: Json) -> Carried:
    finish = first(event, "choices").get("finish_reason")
    return event.get("id"), event.get("model"), event.get("usage"), finish


def _reasons(event: Json) -> Any:
    delta = first(event, "choices").get("delta") or {}
    return delta.get("reasoning_content") or delta.get("reasoning")


def _events(body: Json) -> Iterator[Json]:
    choice = first(body, "choices")
    message = choice.get("message") or {}
    calls = [{**call, "index": slot} for slot, call in enumerate(message.get("tool_calls") or ())]
    yield {**body, "choices": [{**choice, "delta": {**message, "tool_calls": calls}}]}


CHAT = Protocol(
    name="openai-chat",
    provider="openai",
    distribution="openai",
    path=re.compile(r"/chat/completions/?$"),
    is_request=lambda body: "messages" in body and "model" in body,
    messages=messages_under("messages"),
    instructions=(),
    tools=lambda body: listed(body.get("tools") or body.get("functions")),
    carried=_carried,
    reasons=_reasons,
    as_events=_events,
)
