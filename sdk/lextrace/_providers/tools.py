"""The tools that a request offers, in any provider's form."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from lextrace._providers.protocol import listed

_SCHEMAS = ("parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema")


class Tool(NamedTuple):
    name: str | None  # None for one of the provider's own, such as a search.
    namespace: str | None = None
    description: Any = None
    schema: dict[str, Any] | None = None


def read_tools(tools: Iterable[Any], namespace: str | None = None) -> Iterator[Tool]:
    for tool in tools:
        if not isinstance(tool, dict):
            yield Tool(None)
        elif inner := tool.get("functionDeclarations") or tool.get("function_declarations"):
            yield from read_tools(listed(inner))
        elif tool.get("type") == "namespace":
            yield from read_tools(listed(tool.get("tools")), str(tool.get("name")))
        elif isinstance(spec := tool.get("toolSpec"), dict):
            yield _tool({**spec, "parameters": (spec.get("inputSchema") or {}).get("json")}, None)
        elif "cachePoint" not in tool:
            yield _tool(tool.get("function") or tool.get("custom") or tool, namespace)


def _tool(tool: dict[str, Any], namespace: str | None) -> Tool:
    name = tool.get("name")
    schema = next((tool[key] for key in _SCHEMAS if isinstance(tool.get(key), dict)), None)
    return Tool(name if isinstance(name, str) else None, namespace, tool.get("description"), schema)
