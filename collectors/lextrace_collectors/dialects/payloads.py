"""What a step was given and what it returned, whichever attributes carried them."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from lextrace_collectors.dialects.messages import (
    is_message,
    read_message,
    read_messages,
    result_text,
)
from lextrace_collectors.dialects.values import (
    MAX_NESTING,
    fill,
    first,
    is_cut,
    label,
    mapping,
    parsed,
    sequence,
    text,
)
from lextrace_collectors.model.trace import Message, Role, Step, ToolCall

# Where graph states and function signatures keep the user's words and the reply, best first.
_KEYS: dict[Role, tuple[str, ...]] = {
    "user": (
        *("question", "query", "user_input", "user_message", "user_msg", "user_query"),
        *("messages", "input", "inputs", "message", "new_message", "prompt", "statement"),
        *("task", "text", "args", "kwargs"),
    ),
    "assistant": (
        *("final_answer", "answer", "final_output", "final_response", "response", "reply"),
        *("output", "outputs", "result", "generation", "messages", "update", "content", "text"),
    ),
}
_REPR = re.compile(r"[A-Z]\w*\((?:\w+=|\))|<[\w.]+ object|content=['\"]|\{['\"]|\[\{|__REDACTED__$")
_FINISH = re.compile(r'"(?:finish_reason|finishReason|stop_reason)": ?"([\w-]+)"')
_LONGEST_LITERAL = 100_000
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def with_payloads(step: Step, given: Any, returned: Any) -> Step:
    """Read a pair of payloads as befits the kind of the step."""
    if given is None and returned is None:
        return step
    if step.kind == "llm":
        finish = None if step.finish_reason else _FINISH.search(text(returned))
        step = fill(
            step,
            finish_reason=finish and finish[1],
            inputs=step.inputs or read_messages(given, "user"),
            outputs=step.outputs or read_messages(returned, "assistant"),
        )
        return fill(step, truncated=is_cut(given) or was_cut(step, returned))
    if step.kind == "tool":
        return fill(step, input_text=_arguments(given), output_text=result_text(returned))
    asked, replied = _words(given, "user"), _words(returned, "assistant")
    return fill(
        step,
        input_text=asked or text(given),
        output_text=replied or text(returned),
        inputs=asked and (Message("user", asked),),
        outputs=(Message("assistant", replied),) if replied and step.kind != "retriever" else None,
        documents=_documents(returned) if step.kind == "retriever" else None,
    )


def was_cut(call: Step, returned: object) -> bool:
    """Whether a limit cut the record of a response, rather than the model its own JSON."""
    said = [part for m in call.outputs for part in (m.text, *(c.arguments for c in m.tool_calls))]
    return returned not in said and is_cut(returned)


def as_tool(step: Step, name: object, call_id: object = None, schema: object = None) -> Step:
    """Name the call that a tool step ran; its arguments follow from the payload."""
    if step.kind != "tool":
        return step
    called = label(name) or step.name.removeprefix("execute_tool ")
    return fill(
        step,
        tool_call=ToolCall(called, id=label(call_id)),
        tool_schemas={called: found} if schema and (found := mapping(schema)) else None,
    )


def tool_schemas(definitions: Iterable[Any]) -> dict[str, Mapping[str, Any]]:
    schemas = {}
    for definition in map(mapping, definitions):
        function = mapping(definition.get("function")) or definition
        name, schema = label(function.get("name")), mapping(first(function, *_SCHEMA_KEYS))
        if name and schema:
            schemas[name] = schema
    return schemas


def reasoning_effort(parameters: Mapping[str, Any]) -> str | None:
    """The effort in a request's parameters, as each provider spells it."""
    if not parameters:
        return None
    nested = mapping(first(parameters, "reasoning", "output_config", "thinking_config"))
    return label(
        first(parameters, "reasoning_effort", "reasoningEffort", "thinking_level")
        or first(nested, "effort", "thinking_level")
    )


def _arguments(given: Any) -> str:
    value = mapping(given)
    if "input_str" in value:
        inputs = value.get("inputs")
        return _as_json(text(value["input_str"] if inputs is None else inputs))
    if value.get("type") == "tool_call" and "args" in value:
        return text(value["args"])
    if "kwargs" in value and value.keys() <= {"args", "kwargs"} and not value.get("args"):
        return text(value["kwargs"])
    return _as_json(text(given))


def _as_json(arguments: str) -> str:
    """LangChain hands some instrumentations the arguments as Python prints them."""
    if not arguments.startswith("{'") or len(arguments) > _LONGEST_LITERAL:
        return arguments
    try:
        return text(ast.literal_eval(arguments))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return arguments


def _documents(returned: Any) -> tuple[str, ...]:
    value = parsed(returned)
    if isinstance(value, dict):
        value = first(value, "documents", "output", "outputs")
    items = [mapping(mapping(item).get("kwargs")) or item for item in sequence(value)]
    return tuple(
        text(first(mapping(item), "page_content", "content", "text") or item) for item in items
    )


def _words(value: Any, role: Role, depth: int = MAX_NESTING) -> str | None:
    """The latest words of the user, or the reply to them, if the payload plainly holds any."""
    value = parsed(value)
    if isinstance(value, str):
        return None if _REPR.match(value) else value or None
    if not depth:
        return None
    if is_message(value):
        value = [value]
    if isinstance(value, dict):
        held = (_words(value[key], role, depth - 1) for key in _KEYS[role] if value.get(key))
        return next(filter(None, held), None)
    if not isinstance(value, list | tuple) or not value:
        return None
    if not any(map(is_message, value)):
        return _words(value[0], role, depth - 1) if len(value) == 1 else None
    for item in filter(is_message, reversed(value)):
        for message in read_message(item, role):
            if message.role == role and message.text and not message.tool_calls:
                return message.text
            if message.role == "user" and role == "assistant":
                return None  # Anything further back answered an earlier turn.
    return None
