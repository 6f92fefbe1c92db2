"""Judges a reply's tool calls as they came, so that no argument text has to leave to be judged."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lextrace._providers.parts import Json
from lextrace.recorder._privacy import Privacy
from lextrace.streams import Assembly, RefusedCall, ToolCall
from lextrace.tools import SchemaError, ToolInputValidator


class Offered:
    """The tools of a request, in any provider's form."""

    def __init__(self, tools: Any) -> None:
        listed = list(_flattened(tools if isinstance(tools, list | tuple) else ()))
        self._tools = {tool["name"]: tool for tool in listed if isinstance(tool.get("name"), str)}
        # A tool with no name, such as a search for more tools, may add names we cannot know.
        self._complete = bool(listed) and len(self._tools) == len(listed)

    def definitions(self) -> list[Json]:
        return [
            {
                "type": "function",
                "name": name,
                "description": tool.get("description"),
                "parameters": _schema(tool),
            }
            for name, tool in self._tools.items()
        ]

    def problems(self, call: ToolCall) -> list[Json]:
        tool = self._tools.get(call.name)
        if tool is None:
            return [{"rule": "unknown_tool"}] if self._complete else []
        if (schema := _schema(tool)) is not None:
            with suppress(SchemaError):
                found = ToolInputValidator(schema).problems(call.arguments)
                return [{"rule": p.rule, "field": p.field, "message": str(p)} for p in found[:50]]
        return []


def judged(
    reply: Assembly, offered: Offered, handed_on: Sequence[Json] | None, privacy: Privacy
) -> list[Json]:
    """`handed_on` holds the calls that a framework made of the reply, if there is a framework."""
    calls: list[ToolCall | RefusedCall] = [*reply.tool_calls, *reply.refused]
    result = []
    for call in sorted(calls, key=lambda call: call.call):
        if isinstance(call, RefusedCall):
            problems: list[Json] = [{"rule": call.reason}]
        elif handed_on is not None and _misassembled(call, handed_on):
            problems = [{"rule": "misassembled"}]
        else:
            problems = offered.problems(call)
        if privacy.digests_only:
            problems = [{"rule": p["rule"], "field": p.get("field", "")} for p in problems]
        where = {"name": call.name, "id": call.id, "slot": call.slot}
        result.append({**where, "arguments": privacy.text(call.raw), "problems": problems})
    return result


def _misassembled(call: ToolCall, handed_on: Sequence[Json]) -> bool:
    return not any(call.arguments == other.get("args") for other in handed_on)


def _flattened(tools: Sequence[Any]) -> Iterator[Mapping[str, Any]]:
    for tool in tools:
        if not isinstance(tool, dict):
            yield {}
        elif inner := tool.get("functionDeclarations") or tool.get("function_declarations"):
            yield from _flattened(inner)
        elif tool.get("type") == "namespace":
            yield from _flattened(tool.get("tools") or ())
        else:
            yield tool.get("function") or tool


def _schema(tool: Mapping[str, Any]) -> Any:
    keys = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")
    return next((tool[key] for key in keys if isinstance(tool.get(key), dict)), None)
