"""GenAI content that travels beside the attributes: in span events, or in log records."""

from collections.abc import Iterator, Sequence
from typing import Any

from lextrace_collectors.dialects import genai, usage
from lextrace_collectors.dialects.messages import read_message, role_of
from lextrace_collectors.dialects.payloads import with_payloads
from lextrace_collectors.dialects.values import fill, first, label, mapping, parsed, sequence, text
from lextrace_collectors.model.span import Attributes, Log
from lextrace_collectors.model.trace import Message, Step


def read(step: Step, logs: Sequence[Log]) -> Step:
    details: dict[str, Any] = {}
    sent: list[dict[str, Any]] = []
    chosen: list[dict[str, Any]] = []
    for name, fields in _events(step, logs):
        if name == "gen_ai.choice":
            chosen.append(_choice(fields))
        elif name.endswith(".message") and (role := role_of(name.split(".")[1])):
            call_id = first(fields, "id", "tool_call_id") if role == "tool" else None
            sent.append({"role": role, **fields, "id": None, "tool_call_id": call_id})
        else:
            details.update(fields)
    if details:
        step = genai.read_attributes(step, {**step.span.attributes, **details})
        step = usage.read(step, details) if step.kind == "llm" else step
    if not sent and not chosen:
        return step
    if step.kind == "tool":
        given = sent[0].get("content") if sent else None
        return with_payloads(step, given, chosen[0].get("content") if chosen else None)
    sent, chosen = [_with_blocks(m) for m in sent], [_with_blocks(m) for m in chosen]
    if step.kind != "llm":
        return with_payloads(step, sent or None, chosen or None)
    return fill(
        step,
        inputs=_messages(sent),
        outputs=_messages(chosen),
        finish_reason=label(chosen[0]["finish_reason"]) if chosen else None,
    )


def _events(step: Step, logs: Sequence[Log]) -> Iterator[tuple[str, Attributes]]:
    for event in step.span.events:
        if event.name.startswith("gen_ai.") and "chunk" not in event.name:
            content = mapping(event.attributes.get("gen_ai.event.content"))
            yield event.name, {**event.attributes, **content}
    seen = set()
    for log in sorted(logs, key=lambda log: log.time_ns):
        name = log.event_name or text(log.attributes.get("event.name"))
        fields = {**log.attributes, **mapping(log.body)}
        # A retried export can bring a record again, in another batch.
        if name.startswith("gen_ai.") and (key := (name, log.time_ns, text(fields))) not in seen:
            seen.add(key)
            yield name, fields


def _choice(fields: Attributes) -> dict[str, Any]:
    held = first(fields, "message", "content")
    message = mapping(held)
    if not message.keys() & {"role", "content", "tool_calls"}:
        message = {"content": held, "tool_calls": fields.get("tool_calls")}
    return {"role": "assistant", **message, "finish_reason": fields.get("finish_reason")}


def _with_blocks(message: dict[str, Any]) -> dict[str, Any]:
    """An event's attribute cannot nest, so content blocks come as JSON text."""
    content = parsed(message.get("content"))
    if isinstance(content, dict) and "parts" in content:
        return {**message, "content": content["parts"]}
    marks = {"text", "type", "toolUse", "toolResult", "reasoningContent", "image", "document"}
    blocks = sequence(content)
    if blocks and all(isinstance(block, dict) and block.keys() & marks for block in blocks):
        return {**message, "content": blocks}
    return message


def _messages(items: list[dict[str, Any]]) -> tuple[Message, ...]:
    return tuple(message for item in items for message in read_message(item, "user"))
