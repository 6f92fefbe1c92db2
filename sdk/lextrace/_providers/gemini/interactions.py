"""Gemini's Interactions, whose input and reply are both lists of steps."""

import re
from collections.abc import Iterator

from lextrace._providers.draft import Draft
from lextrace._providers.fields import fields, plain
from lextrace._providers.gemini.messages import CONTENT_TYPES
from lextrace._providers.parts import Json, joined
from lextrace._providers.protocol import Carried, Protocol, listed, messages_under
from lextrace._providers.reader import Fields, Reader

_RUNNING = (None, "in_progress", "queued")
_CLOSING = ("completed", "requires_action")
_NOT_METADATA = frozenset(
    {"id", "model", "status", "steps", "usage", "input", "tools", "system_instruction"}
)


class InteractionsReader(Reader):
    def __init__(self, draft: Draft, choice: int) -> None:
        super().__init__(draft, choice)
        self._calls: set[int | None] = set()  # The steps that are function calls.

    @staticmethod
    def recognises(chunk: Fields) -> bool:
        return str(chunk.get("event_type")).startswith(("interaction.", "step."))

    def read(self, chunk: Fields) -> None:
        slot = chunk.get("index")
        match chunk.get("event_type"):
            case "step.start":
                self._start(slot, fields(chunk.get("step")))
            case "step.delta" if slot not in self.skipped_slots:
                self._read_delta(slot, fields(chunk.get("delta")))
            case "interaction.status_update":
                self._read_status(chunk)
            case _ if interaction := fields(chunk.get("interaction")):
                self.draft.identify(interaction.get("id"), interaction.get("model"))
                self.draft.add_metadata(interaction, _NOT_METADATA)
                self._read_status(interaction)

    def _start(self, slot: int | None, step: Fields) -> None:
        draft = self.draft
        self.skipped_slots.discard(slot)  # A continuation numbers its steps anew.
        match step.get("type"):
            case "function_call":
                given = plain(step.get("arguments")) or None
                draft.extend(draft.open(slot), step.get("id"), step.get("name"), given)
            case "model_output":
                self.read_content(step.get("content"))
            case "thought":
                draft.add_text(joined(step.get("summary")), reasoning=True)
            case _:  # The input again, or one of the provider's own tools.
                self.skipped_slots.add(slot)

    def _read_delta(self, slot: int | None, delta: Fields) -> None:
        draft = self.draft
        match delta.get("type"):
            case "text":
                draft.add_text(delta.get("text"))
            case "thought_summary":
                draft.add_text(joined(delta.get("content")), reasoning=True)
            case "arguments_delta":
                given = delta.get("arguments")
                draft.extend(draft.owner(slot, None, given), arguments=given)

    def _read_status(self, holder: Fields) -> None:
        draft, status = self.draft, holder.get("status")
        draft.add_usage(holder.get("usage"), "total_input_tokens", "total_output_tokens")
        draft.continuation = holder.get("continuation_token") or draft.continuation
        if status not in _RUNNING:
            draft.finish_reason = status
        if status in _CLOSING:
            draft.close_all()
        elif status == "failed":
            draft.fail(next(iter(holder.get("errors") or ()), None))


def _messages(body: Json) -> list[Json]:
    """The input may also be the content of one message."""
    items = messages_under("input")(body)
    is_content = items and all(item.get("type") in CONTENT_TYPES for item in items)
    return [{"content": items}] if is_content else items


def _carried(event: Json) -> Carried:
    holder = event.get("interaction") or event
    finished = holder.get("status") not in _RUNNING
    return holder.get("id"), holder.get("model"), holder.get("usage"), finished


def _events(body: Json) -> Iterator[Json]:
    """A fetched interaction repeats its input, so the reply is what follows the last of that."""
    steps = listed(body.get("steps"))
    given = [at for at, s in enumerate(steps) if s.get("type") in ("user_input", "function_result")]
    for slot in range(max(given, default=-1) + 1, len(steps)):
        yield {"event_type": "step.start", "index": slot, "step": steps[slot]}
    yield {"event_type": "interaction.completed", "interaction": body}


INTERACTIONS = Protocol(
    name="gemini-interactions",
    provider="gcp.gemini",
    distribution="google-genai",
    path=re.compile(r"/v1\w*/(.+/)?interactions/?$"),
    is_request=lambda body: (
        ("model" in body or "agent" in body) and ("input" in body or "continuation_token" in body)
    ),
    messages=_messages,
    instructions=("system_instruction",),
    tools=lambda body: listed(body.get("tools")),
    carried=_carried,
    reasons=lambda event: (event.get("delta") or {}).get("type") == "thought_summary",
    as_events=_events,
    stored=("agent", "cached_content"),
    continuation="continuation_token",
    polled_at=re.compile(r"/interactions/(?P<id>[^/]+)$"),
    cursor="last_event_id",
)
