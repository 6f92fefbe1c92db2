"""OpenAI Chat Completions messages."""

import json
from collections.abc import Mapping
from typing import Any

from lextrace._providers.envelopes import Fields, message_as_sent, without_calls
from lextrace._providers.images import for_openai
from lextrace._providers.openai import messages


def read(message: object) -> Fields:
    rest = message_as_sent(message, "an OpenAI chat message")
    fields = {"role": rest.pop("role"), "content": rest.get("content")}
    kept: Fields = {} if "content" in rest else {"no_content": True}
    rest.pop("content", None)
    for key in ("name", "tool_call_id"):
        if rest.get(key) is not None:
            fields[key] = rest.pop(key)
    if rest.get("tool_calls"):
        spelled = rest.pop("tool_calls")
        fields["tool_calls"] = calls = [read_call(call) for call in spelled]
        # The model's own spacing and escapes are kept: a respelled call misses the prompt cache.
        if spelled != [_write_call(call) for call in calls]:
            kept["tool_calls"] = spelled
    if rest:
        kept["fields"] = rest
    return {**fields, "extras": {"openai": kept} if kept else {}}


def write(fields: Fields) -> Fields:
    kept = fields["extras"].get("openai", {})
    calls = fields["tool_calls"]
    content = without_calls(fields["content"], calls)
    if isinstance(content, list):
        content = None if calls and fields["content"] and not content else for_openai(content)
    message = {**kept.get("fields", {}), "role": fields["role"]}
    if content is not None or not kept.get("no_content"):
        message["content"] = content
    message |= {key: fields[key] for key in ("name", "tool_call_id") if fields[key] is not None}
    if calls:
        spelled = {_spelling(read_call(call)): call for call in kept.get("tool_calls", ())}
        message["tool_calls"] = [
            spelled.get(_spelling(call)) or _write_call(call) for call in calls
        ]
    return message


def read_call(call: Mapping[str, Any]) -> Fields:
    part = messages.read_call(call)
    given = part["arguments"]
    args = given if call.get("custom") else read_arguments(given)
    return {"id": part["id"], "name": part["name"], "args": args}


def read_arguments(arguments: Any) -> Any:
    """The object that the text spells. Cut or broken text stays text: it is never repaired."""
    if not isinstance(arguments, str):
        return arguments
    try:
        parsed = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    return parsed if isinstance(parsed, dict) else arguments


def _write_call(call: Fields) -> Fields:
    args = call["args"]
    arguments = args if isinstance(args, str) else json.dumps(args, ensure_ascii=False)
    function = {"name": call["name"], "arguments": arguments}
    return {"id": call.get("id"), "type": "function", "function": function}


def _spelling(call: Fields) -> str:
    return repr(_write_call(call))
