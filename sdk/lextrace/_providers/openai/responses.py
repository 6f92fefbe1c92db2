"""OpenAI Responses, which states each call twice: in deltas, then whole."""

import re
from collections.abc import Iterator

from lextrace._json import same
from lextrace._providers.arguments import whole_object
from lextrace._providers.draft import DraftCall
from lextrace._providers.fields import fields
from lextrace._providers.parts import Json
from lextrace._providers.protocol import Carried, Protocol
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
                draft.extend(call, item.get("call_id"), item.get("name"), item.get("arguments"))
            case "function_call_arguments.delta":
                delta = chunk.get("delta")
                draft.extend(draft.owner(slot, chunk.get("item_id"), delta), arguments=delta)
            case "function_call_arguments.done":
                self._restate(draft.owner(slot, chunk.get("item_id"), None), chunk)
            case "output_item.done" if is_call:
                self._restate(draft.owner(slot, item.get("id"), None), item)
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
                yield {"type": "response.output_text.delta", "delta": part.get("text")}
    yield {"type": f"response.{body.get('status') or 'completed'}", "response": body}


RESPONSES = Protocol(
    name="openai-responses",
    provider="openai",
    distribution="openai",
    path=re.compile(r"/responses/?$"),
    history="input",
    instructions="instructions",
    carried=_carried,
    reasons=lambda event: "reasoning" in str(event.get("type")),
    as_events=_events,
)
