"""Gemini, whose calls come as objects: whole, or on Vertex AI one value at a time."""

import json
import re
from base64 import b64encode
from functools import lru_cache
from typing import Any

from lextrace._json import join_surrogates
from lextrace._providers.draft import Draft, DraftCall
from lextrace._providers.fields import fields, plain
from lextrace._providers.parts import Json
from lextrace._providers.protocol import Carried, Protocol, first, listed, messages_under
from lextrace._providers.reader import Fields, Reader

_NOT_METADATA = frozenset(
    {
        "candidates",
        "usage_metadata",
        "response_id",
        "model_version",
        "error",
        "sdk_http_response",
        "automatic_function_calling_history",
        "parsed",
    }
)
_FAILURES = ("MALFORMED_RESPONSE", "MISSING_THOUGHT_SIGNATURE")
_ESCAPE = re.compile(r"""(\\[bfnrt/\\'"]|\\u[0-9a-fA-F]{4})""")
_STEP = re.compile(
    r"\.(?P<name>[^.\[\]]+)|\[\s*(?:(?P<index>[0-9]{1,9})|(?P<quote>['\"])"
    rf"(?P<quoted>(?:(?!(?P=quote))[^\\]|{_ESCAPE.pattern})*)(?P=quote))\s*\]"
)
_MAX_STEPS = 100


@lru_cache(maxsize=512)
def _snake_case(key: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key)


def _fields(value: Any) -> Fields:
    """The wire has camelCase where the SDK has snake_case."""
    return {_snake_case(key): item for key, item in fields(value).items()}


def _step(found: re.Match[str]) -> str | int:
    """A name or an index of RFC 9535, whose escapes are JSON's and the single quote."""
    if found["index"]:
        return int(found["index"])
    return found["name"] or join_surrogates(_ESCAPE.sub(_unescaped, found["quoted"]))


def _unescaped(escape: re.Match[str]) -> str:
    return "'" if escape[0] == "\\'" else str(json.loads(f'"{escape[0]}"'))


def _stated(reason: Any) -> str | None:
    name = plain(reason)
    return name if name and not str(name).endswith("_UNSPECIFIED") else None


class _PartialCall:
    """Arguments being built from values addressed by JSONPath."""

    def __init__(self, call: DraftCall) -> None:
        self.call = call
        self.arguments: dict[str, Any] = {}
        self.unfinished: dict[str, list[str]] = {}

    def add(self, partial: Fields) -> None:
        path = partial.get("json_path") or ""
        value = partial.get("string_value")
        if value is not None or path in self.unfinished:
            self.unfinished.setdefault(path, []).append(value or "")
            if partial.get("will_continue"):
                return
            value = "".join(self.unfinished.pop(path))
        elif (value := partial.get("number_value")) is not None:
            value = int(value) if float(value).is_integer() else value
        else:
            value = partial.get("bool_value")
        if not self._put(path, value):
            self.call.refusal = "conflicting_arguments"

    def _put(self, path: str, value: Any) -> bool:
        steps = list(map(_step, _STEP.finditer(path)))
        if _STEP.sub("", path) != "$" or not 0 < len(steps) <= _MAX_STEPS:
            return False
        holders: list[Any] = [[] if isinstance(step, int) else {} for step in steps[1:]]
        node: Any = self.arguments
        for step, new in zip(steps, [*holders, value], strict=True):
            if isinstance(node, dict) and isinstance(step, str):
                node = node.setdefault(step, new)
            elif isinstance(node, list) and isinstance(step, int) and step <= len(node):
                if step == len(node):
                    node.append(new)
                node = node[step]
            else:
                return False
        return bool(node == value)


class GeminiReader(Reader):
    def __init__(self, draft: Draft, choice: int) -> None:
        super().__init__(draft, choice)
        self._partial: _PartialCall | None = None

    @staticmethod
    def recognises(chunk: Fields) -> bool:
        own = {"candidates", "promptFeedback", "prompt_feedback", "usageMetadata"}
        return not own.isdisjoint(chunk)

    def read(self, chunk: Fields) -> None:
        draft = self.draft
        chunk = _fields(chunk)
        draft.identify(chunk.get("response_id"), chunk.get("model_version"))
        draft.add_metadata(chunk, _NOT_METADATA)
        usage = _fields(chunk.get("usage_metadata"))
        draft.add_usage(usage, "prompt_token_count", "candidates_token_count")
        if blocked := _stated(_fields(chunk.get("prompt_feedback")).get("block_reason")):
            draft.finish_reason = blocked
        for candidate in map(_fields, chunk.get("candidates") or ()):
            if (candidate.get("index") or 0) == self.choice:
                self._read_candidate(candidate)

    def _read_candidate(self, candidate: Fields) -> None:
        draft = self.draft
        for part in map(_fields, fields(candidate.get("content")).get("parts") or ()):
            draft.add_text(part.get("text"), reasoning=bool(part.get("thought")))
            if part.get("function_call") is not None:
                self._read_call(_fields(part["function_call"]))
        if token := candidate.get("continuation_token"):
            draft.continuation = token if isinstance(token, str) else b64encode(token).decode()
        if reason := _stated(candidate.get("finish_reason")):
            draft.finish_reason = reason
        if reason == "MALFORMED_FUNCTION_CALL":  # The provider withholds the call itself.
            draft.open(len(draft.calls)).refusal = "invalid_json"
        elif reason == "UNEXPECTED_TOOL_CALL" and not draft.calls:
            draft.open(0).refusal = "unknown_tool"
        elif reason in _FAILURES:
            draft.fail(candidate.get("finish_message") or reason)

    def _read_call(self, piece: Fields) -> None:
        draft = self.draft
        id, name = piece.get("id"), piece.get("name")
        partial = self._partial
        if partial is None or (name and not (id and id == partial.call.id)):
            partial = _PartialCall(draft.open(len(draft.calls)))
        partial.arguments.update(plain(piece.get("args")) or {})
        for value in piece.get("partial_args") or ():
            partial.add(_fields(value))
        self._partial = partial if piece.get("will_continue") else None
        whole = self._partial is None and not partial.unfinished
        draft.extend(partial.call, id, name, partial.arguments if whole else None)


def _carried(event: Json) -> Carried:
    finish = first(event, "candidates").get("finishReason")
    return event.get("responseId"), event.get("modelVersion"), event.get("usageMetadata"), finish


def _reasons(event: Json) -> Any:
    return first(first(event, "candidates").get("content") or {}, "parts").get("thought")


GEMINI = Protocol(
    name="gemini",
    provider="gcp.gemini",
    distribution="google-genai",
    path=re.compile(r"/(?P<model>[^/:]+):(streamG|g)enerateContent$"),
    is_request=lambda body: "contents" in body,
    messages=messages_under("contents"),
    tools=lambda body: listed(body.get("tools")),
    instructions=("systemInstruction", "system_instruction"),
    carried=_carried,
    reasons=_reasons,
    as_events=lambda body: iter(body if isinstance(body, list) else [body]),
    stream_in_path=True,
    stored=("cachedContent",),
    continuation="continuationToken",
)
