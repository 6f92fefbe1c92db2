"""What each provider's API calls things. Putting a reply together is left to the assembler."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
Carried = tuple[Any, Any, Any, Any]
CARRIED = ("response_id", "model", "usage", "finish_reason")


@dataclass(frozen=True, slots=True)
class Protocol:
    name: str  # As the assembler knows it.
    provider: str
    distribution: str
    path: re.Pattern[str]
    history: str  # The request's keys.
    instructions: str
    carried: Callable[[Json], Carried]  # What one event holds of each field in `CARRIED`.
    reasons: Callable[[Json], Any]  # Whether an event holds the model's thinking.
    as_events: Callable[[Json], Iterator[Json]]  # A whole reply, as if it had been streamed.


def _first(event: Json, key: str) -> Json:
    return (event.get(key) or [{}])[0] or {}


def _chat_carried(event: Json) -> Carried:
    finish = _first(event, "choices").get("finish_reason")
    return event.get("id"), event.get("model"), event.get("usage"), finish


def _chat_reasons(event: Json) -> Any:
    delta = _first(event, "choices").get("delta") or {}
    return delta.get("reasoning_content") or delta.get("reasoning")


def _chat_events(body: Json) -> Iterator[Json]:
    choice = _first(body, "choices")
    message = choice.get("message") or {}
    calls = [{**call, "index": slot} for slot, call in enumerate(message.get("tool_calls") or ())]
    yield {**body, "choices": [{**choice, "delta": {**message, "tool_calls": calls}}]}


def _responses_carried(event: Json) -> Carried:
    response = event.get("response") or {}
    finished = response.get("status") not in (None, "in_progress", "queued")
    return response.get("id"), response.get("model"), response.get("usage"), finished


def _responses_events(body: Json) -> Iterator[Json]:
    for slot, item in enumerate(body.get("output") or ()):
        if item.get("type") == "function_call":
            yield {"type": "response.output_item.added", "output_index": slot, "item": item}
            yield {"type": "response.output_item.done", "output_index": slot, "item": item}
        elif item.get("type") == "message":
            for part in item.get("content") or ():
                yield {"type": "response.output_text.delta", "delta": part.get("text")}
    yield {"type": f"response.{body.get('status') or 'completed'}", "response": body}


def _anthropic_carried(event: Json) -> Carried:
    message = event.get("message") or event
    finish = (event.get("delta") or message).get("stop_reason")
    return message.get("id"), message.get("model"), message.get("usage"), finish


def _gemini_carried(event: Json) -> Carried:
    finish = _first(event, "candidates").get("finishReason")
    return event.get("responseId"), event.get("modelVersion"), event.get("usageMetadata"), finish


def _gemini_reasons(event: Json) -> Any:
    return _first(_first(event, "candidates").get("content") or {}, "parts").get("thought")


CHAT = Protocol(
    name="openai-chat",
    provider="openai",
    distribution="openai",
    path=re.compile(r"/chat/completions/?$"),
    history="messages",
    instructions="",
    carried=_chat_carried,
    reasons=_chat_reasons,
    as_events=_chat_events,
)
RESPONSES = Protocol(
    name="openai-responses",
    provider="openai",
    distribution="openai",
    path=re.compile(r"/responses/?$"),
    history="input",
    instructions="instructions",
    carried=_responses_carried,
    reasons=lambda event: "reasoning" in str(event.get("type")),
    as_events=_responses_events,
)
ANTHROPIC = Protocol(
    name="anthropic-messages",
    provider="anthropic",
    distribution="anthropic",
    path=re.compile(r"/v1/messages/?$|/anthropic/models/(?P<model>[^/:]+):(streamR|r)awPredict$"),
    history="messages",
    instructions="system",
    carried=_anthropic_carried,
    reasons=lambda event: "thinking" in (event.get("delta") or ()),
    as_events=lambda body: iter([{"type": "message_start", "message": body}]),
)
GEMINI = Protocol(
    name="gemini",
    provider="gcp.gemini",
    distribution="google-genai",
    path=re.compile(r"/(?P<model>[^/:]+):(streamG|g)enerateContent$"),
    history="contents",
    instructions="systemInstruction",
    carried=_gemini_carried,
    reasons=_gemini_reasons,
    as_events=lambda body: iter(body if isinstance(body, list) else [body]),
)


def protocol_at(path: str) -> tuple[Protocol, str | None] | None:
    """The protocol spoken at a URL's path, and the model if the path names it."""
    for protocol in (CHAT, RESPONSES, ANTHROPIC, GEMINI):
        if match := protocol.path.search(path):
            return protocol, match.groupdict().get("model")
    return None


def token_counts(usage: Mapping[str, Any]) -> tuple[int | None, int | None, int | None]:
    """Input, output and cached tokens. As in the convention, the first two are totals."""

    def total(*keys: str) -> int | None:
        counts = [count for key in keys if isinstance(count := usage.get(key), int)]
        return sum(counts) if counts else None

    held = map(usage.get, ("prompt_tokens_details", "input_tokens_details", "input_token_details"))
    details = next((each for each in held if each and isinstance(each, Mapping)), None) or {}
    return (
        total("prompt_tokens")
        or total("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        or total("prompt_token_count", "tool_use_prompt_token_count"),
        total("completion_tokens")
        or total("output_tokens", "candidates_token_count", "thoughts_token_count"),
        total("cache_read_input_tokens", "cached_content_token_count")
        or details.get("cached_tokens", details.get("cache_read")),
    )
