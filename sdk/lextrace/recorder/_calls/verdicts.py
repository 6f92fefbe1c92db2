"""Judges a reply's tool calls as they came, so that no argument text has to leave to be judged."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from lextrace._providers.parts import Json
from lextrace._providers.tools import Tool, read_tools
from lextrace.recorder._calls.exchange import Exchange
from lextrace.recorder._gaps import cannot_record
from lextrace.recorder._installation import pip_install
from lextrace.recorder._privacy import Privacy
from lextrace.streams import Assembly, RefusedCall, ToolCall
from lextrace.tools import SchemaError, ToolInputValidator


class Offered:
    """The tools of a request, in any provider's form."""

    def __init__(self, tools: Iterable[Any], *, more_stored: bool = False) -> None:
        listed = list(read_tools(tools))
        self._tools = {(tool.namespace, tool.name): tool for tool in listed if tool.name}
        self._namesakes = Counter(name for _, name in self._tools)
        # A tool with no name, such as a search for more tools, may add names we cannot know.
        self._complete = bool(listed) and all(tool.name for tool in listed) and not more_stored

    @classmethod
    def by(cls, exchange: Exchange) -> "Offered":
        protocol, body = exchange.protocol, exchange.body
        return cls(protocol.tools(body), more_stored=any(map(body.get, protocol.stored)))

    def definitions(self) -> list[Json]:
        return [
            {
                "type": "function",
                "name": f"{space}.{name}" if space and self._namesakes[name] > 1 else name,
                "description": tool.description,
                "parameters": tool.schema,
            }
            for (space, name), tool in self._tools.items()
        ]

    def _called(self, call: ToolCall) -> Tool | None:
        """A call that names no namespace may still mean a tool in one."""
        if tool := self._tools.get((call.namespace, call.name)):
            return tool
        named = [tool for tool in self._tools.values() if tool.name == call.name]
        return Tool(call.name) if len(named) > 1 else next(iter(named), None)

    def problems(self, call: ToolCall) -> list[Json] | None:
        """None where the validator's compiled packages are missing, as under another Python."""
        tool = self._called(call)
        if tool is None:
            return [{"rule": "unknown_tool"}] if self._complete else []
        if (schema := tool.schema) is not None:
            try:
                found = ToolInputValidator(schema).problems(call.arguments)
            except SchemaError:
                return []
            except ImportError:
                return None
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
            problems: list[Json] | None = [{"rule": call.reason}]
        elif handed_on is not None and _misassembled(call, handed_on):
            problems = [{"rule": "misassembled"}]
        else:
            problems = offered.problems(call)
        if problems is None and privacy.digests_only:  # Else the collector checks the arguments.
            cause = "with digests only, checking a tool's input needs two packages in this Python"
            cannot_record("tool_inputs", cause, pip_install("regex", "rpds-py"), lasting=False)
        if problems and privacy.digests_only:
            problems = [{"rule": p["rule"], "field": p.get("field", "")} for p in problems]
        where = {"name": call.name, "id": call.id, "slot": call.slot}
        result.append({**where, "arguments": privacy.text(call.raw), "problems": problems or []})
        if problems is None:
            result[-1]["validated"] = False
    return result


def _misassembled(call: ToolCall, handed_on: Sequence[Json]) -> bool:
    return not any(call.arguments == other.get("args") for other in handed_on)
