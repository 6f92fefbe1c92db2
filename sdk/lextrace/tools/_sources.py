"""Where a schema comes from: a function, a Pydantic model, or a framework's tool."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, get_type_hints

import pydantic

from lextrace._signature import read_signature
from lextrace.tools._errors import SchemaError
from lextrace.tools._problems import Problem

_SCHEMA_KEYS = (
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "params_json_schema",
    "parameters",
)


def function_schema(function: Callable[..., Any], skip: Collection[str]) -> dict[str, Any]:
    parameters = read_signature(function).parameters.values()
    named = [
        each
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in skip
    ]

    # Only these hints are resolved: the others may name what exists for the type checker alone.
    def hinted() -> None: ...

    hinted.__annotations__ = {p.name: p.annotation for p in named if p.annotation is not p.empty}
    try:
        scope = getattr(inspect.unwrap(function), "__globals__", {})
        hints = get_type_hints(hinted, scope, include_extras=True)
        # Aliases, since a parameter may have a name that a model reserves, such as `schema`.
        fields: dict[str, Any] = {
            f"field_{number}": (
                Annotated[hints.get(each.name, Any), pydantic.Field(alias=each.name)],
                ... if each.default is each.empty else each.default,
            )
            for number, each in enumerate(named)
        }
        schema: dict[str, Any] = pydantic.create_model("Arguments", **fields).model_json_schema()
    except (NameError, pydantic.PydanticUserError) as error:
        raise SchemaError(
            f"a parameter of {function.__name__} has no JSON Schema; list in `skip` those that "
            f"the model does not supply. {str(error).splitlines()[0]}"
        ) from error
    if any(each.kind is each.VAR_KEYWORD for each in parameters):
        schema["additionalProperties"] = True
    return schema


def model_check(model: type[pydantic.BaseModel]) -> Callable[[Any], list[Problem]]:
    def check(arguments: Any) -> list[Problem]:
        try:
            model.model_validate_json(json.dumps(arguments))
        except pydantic.ValidationError as error:
            return [
                Problem(e["loc"], "custom", e["msg"].removeprefix("Value error, "), e["input"])
                for e in error.errors()
            ]
        return []

    return check


def tool_schema(tool: Any) -> tuple[str, Mapping[str, Any]]:
    if hasattr(tool, "tool_call_schema"):
        from langchain_core.utils.function_calling import convert_to_openai_tool

        tool = convert_to_openai_tool(tool)  # What the model is shown: no injected arguments.
    definition = tool if isinstance(tool, Mapping) else getattr(tool, "__dict__", {})
    definition = definition.get("function") or definition.get("toolSpec") or definition
    if not isinstance(definition.get("name"), str):
        raise SchemaError(f"this {type(tool).__name__} is not a tool's definition: it has no name")
    found = (definition[key] for key in _SCHEMA_KEYS if definition.get(key) is not None)
    # A provider's built-in or free-text tool has a schema that only the provider knows.
    is_function = definition.get("type") in (None, "function")
    schema = next(found, {"type": "object", "properties": {}} if is_function else {})
    if isinstance(schema, Mapping) and list(schema) == ["json"]:  # Bedrock's wrapper.
        schema = schema["json"]
    if isinstance(schema, pydantic.BaseModel):
        schema = schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    return definition["name"], schema
