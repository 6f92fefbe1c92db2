"""OpenAI Responses, which states each call twice: in deltas, then whole."""

import re
from collections.abc import Iterator
from typing import Any

from lextrace._json import same
from lextrace._providers.arguments import whole_object
from lextrace._providers.draft import DraftCall
from lextrace._providers.fields import fields
from lextrace._providers.openai.messages import is_call_item, read_call_item
from lextrace._providers.parts import Json, joined, kind_of
from lextrace._providers.protocol import Carried, Protocol, listed, messages_under
from lextrace._providers.reader import Fields, Reader

_FINAL = ("completed", "incomplete", "failed", "cancelled", "done")
_NOT_METADATA = frozenset(
    {"id", "model", "object", "output", "usage", "error", "status", "tools", "instructions"}
)


class ResponsesReader(Reader):
    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return str(chunk.get("type")).startswith("response.")

    def read(self, chunk: Fields) -> None:
        draft = self.draft
        slot = chunk.get("output_index")
        item = fields(chunk.get("item"))
        is_call = item.get("type") == "function_call"
        match kind := str(chunk.get("type")).removeprefix("response."):
            case "output_text.delta":
                draft.add_text(chunk.get("delta"))
            case "reasoning_text.delta" | "reasoning_summary_text.delta":
                draft.add_text(chunk.get("delta"), reasoning=True)
            case "refusal.delta":
                draft.decline(chunk.get("delta"))
            case "output_item.added" if is_call:
                call = draft.known(slot, item.get("call_id")) or self._unnamed(slot)
                draft.know_as(call, item.get("id"))
                call.namespace = item.get("namespace")
                draft.extend(call, item.get("call_id"), item.get("name"), item.get("arguments"))
            case "function_call_arguments.delta":
                delta = chunk.get("delta")
                draft.extend(draft.owner(slot, chunk.get("item_id"), delta), arguments=delta)
            case "function_call_arguments.done":
                self._restate(draft.owner(slot, chunk.get("item_id"), None), chunk)
            case "output_item.done" if is_call:
                self._restate(draft.owner(slot, item.get("id"), None), item)
            case "output_item.done" if is_call_item(item):
                draft.other_calls.append(read_call_item(item))
            case _ if response := fields(chunk.get("response")):
                self._read_response(response, kind)
            case _ if kind in _FINAL:
                self._read_response({}, kind)

    def _unnamed(self, slot: int | None) -> DraftCall:
        """A new call, unless deltas ran ahead of the event that names theirs."""
        call = self.draft.latest(slot)
        return call if call and not call.name else self.draft.open(slot)

    def _restate(self, call: DraftCall, done: Fields) -> None:
        id, name = done.get("call_id"), done.get("name")
        call.namespace = call.namespace or done.get("namespace")
        if name and call.name and name != call.name:
            call.refusal = "contradicted"
        elif (name and not call.name) or (id and not call.id):
            self.draft.extend(call, id, name)
        if done.get("arguments") is not None:
            call.done_texts.append(self.draft.argument_text(done["arguments"]))
        call.closed = call.closed or done.get("status") == "completed"

    def _read_response(self, response: Fields, kind: str) -> None:
        draft = self.draft
        draft.identify(response.get("id"), response.get("model"))
        draft.add_metadata(response, _NOT_METADATA)
        draft.add_usage(response.get("usage"), "input_tokens", "output_tokens")
        if kind not in _FINAL:
            return
        draft.finish_reason = fields(response.get("incomplete_details")).get("reason") or kind
        if kind == "failed" or response.get("error"):
            draft.fail(response.get("error"))
        by_id = {call.id: call for call in draft.calls if call.id}
        streamed = bool(draft.calls)
        for slot, item in enumerate(map(fields, response.get("output") or ())):
            if item.get("type") != "function_call":
                continue
            if call := by_id.get(item.get("call_id", "")):
                # The summary can expose a second reading, but it never completes a cut call.
                stated = whole_object(draft.argument_text(item.get("arguments")))
                read = call.read().arguments
                if stated is not None and read is not None and not same(stated, read):
                    call.refusal = "contradicted"
            elif not streamed:
                self._restate(draft.open(slot), item)


def _carried(event: Json) -> Carried:
    response = event.get("response") or {}
    finished = response.get("status") not in (None, "in_progress", "queued")
    return response.get("id"), response.get("model"), response.get("usage"), finished


def _events(body: Json) -> Iterator[Json]:
    for slot, item in enumerate(body.get("output") or ()):
        if item.get("type") == "function_call":
            yield {"type": "response.output_item.added", "output_index": slot, "item": item}
            yield {"type": "response.output_item.done", "output_index": slot, "item": item}
        elif item.get("type") == "message":
            for part in item.get("content") or ():
                kind = "refusal" if part.get("type") == "refusal" else "output_text"
                yield {"type": f"response.{kind}.delta", "delta": part.get("text", part.get(kind))}
        elif item.get("type") == "reasoning":
            thought = joined(item.get("content") or item.get("summary"))
            yield {"type": "response.reasoning_text.delta", "delta": thought}
        else:
            yield {"type": "response.output_item.done", "output_index": slot, "item": item}
    yield {"type": f"response.{body.get('status') or 'completed'}", "response": body}


def _is_request(body: Json) -> bool:
    """A stored prompt may bring both the model and the input."""
    has_input = not body.keys().isdisjoint(("input", "previous_response_id", "conversation"))
    return isinstance(body.get("prompt"), dict) or ("model" in body and has_input)


def _messages(body: Json) -> list[Json]:
    """Of a stored prompt only the variables are sent, and the client's words are among them."""
    variables = fields(fields(body.get("prompt")).get("variables"))
    filled = [{"role": "user", "content": list(variables.values())}] if variables else []
    return filled + messages_under("input")(body)


def _tools(body: Json) -> Iterator[Any]:
    yield from listed(body.get("tools"))
    for item in listed(body.get("input")):
        if kind_of(item) in ("additional_tools", "tool_search_output"):
            yield from listed(item.get("tools"))


RESPONSES = Protocol(
    name="openai-responses",
    provider="openai",
    distribution="openai",
    path=re.compile(r"/responses/?$"),
    is_request=_is_request,
    messages=_messages,
    tools=_tools,
    instructions=("instructions",),
    carried=_carried,
    reasons=lambda event: "reasoning" in str(event.get("type")),
    as_events=_events,
    stored=("prompt", "previous_response_id", "conversation"),
    polled_at=re.compile(r"/responses/(?P<id>[^/]+)$"),
    cursor="starting_after",
)
