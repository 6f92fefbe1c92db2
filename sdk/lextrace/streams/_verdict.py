"""Judge each call alone: release it, or refuse it with a message for the model."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers.arguments import Reading
from lextrace._providers.draft import DraftCall
from lextrace._providers.faults import CAUSES, Reason
from lextrace.streams._results import RefusedCall, ToolCall
from lextrace.tools._problems import Problem, refusal, unknown_tool
from lextrace.tools._validator import ToolInputValidator

Tools = Mapping[str, Mapping[str, Any] | ToolInputValidator]


class Judge:
    """Knows the tools on offer; with none given, any name and any object will do."""

    def __init__(self, tools: Tools | None) -> None:
        if tools is not None and not isinstance(tools, Mapping):
            raise TypeError(f"tools maps each name to its schema; got a {type(tools).__name__}")
        self._tools = tools

    def takes_no_arguments(self, name: str) -> bool:
        return not self._problems(name, {})

    def decide(self, call: DraftCall, reading: Reading) -> ToolCall | RefusedCall:
        def refuse(reason: Reason, message: str, *problems: Problem) -> RefusedCall:
            where = call.id, call.number, call.slot
            return RefusedCall(call.name, *where, call.raw, reason, message, problems)

        if reading.arguments is None or not call.name:
            reason = reading.refusal or "missing_name"
            return refuse(reason, refusal(call.name, [CAUSES[reason]]))
        key = f"{call.namespace}.{call.name}"
        if not (call.namespace and self._tools and key in self._tools):
            key = call.name
        if self._tools is not None and key not in self._tools:
            return refuse("unknown_tool", unknown_tool(call.name, list(self._tools)))
        if problems := self._problems(key, reading.arguments):
            return refuse("schema", refusal(call.name, problems), *problems)
        where = call.id, call.number, call.slot
        return ToolCall(call.name, reading.arguments, *where, call.raw, call.namespace)

    def _problems(self, name: str, arguments: dict[str, Any]) -> list[Problem]:
        tool = self._tools.get(name) if self._tools else None
        if tool is None:
            return []
        if not isinstance(tool, ToolInputValidator):
            tool = ToolInputValidator(tool, allow_unknown=True)
        return tool.problems(arguments)
