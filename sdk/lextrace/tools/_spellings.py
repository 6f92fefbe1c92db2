"""Rewrites a schema in OpenAPI's or Gemini's spelling as plain JSON Schema."""

import json
from contextlib import suppress
from typing import Any

from lextrace.tools._keywords import Node

_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_SUBSCHEMAS = (
    *("items", "prefixItems", "additionalProperties", "contains"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_MAY_BE_NULL = ("const", "default")
_SIZES = {
    f"{bound}_{what.lower()}": f"{bound}{what}"
    for bound in ("min", "max")
    for what in ("Items", "Length", "Properties")
}
_GEMINI_NAMES = {
    **_SIZES,
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    "type_": "type",
    "format_": "format",
}


def standardise(node: Any) -> None:
    if isinstance(node, list):
        for item in node:
            standardise(item)
    if not isinstance(node, dict):
        return
    node.pop("$schema", None)  # It would switch a reference back to the library's own keywords.
    for unset in [key for key, value in node.items() if value is None and key not in _MAY_BE_NULL]:
        del node[unset]  # As `model_dump()` writes each field of Gemini's schema.
    _rename(node)
    _read_type(node)
    if node.pop("nullable", None) is True:
        _allow_null(node)
    for keyword in _SCHEMA_MAPS:
        if isinstance(node.get(keyword), dict):
            # The library's error for a `false` schema does not say which field it was.
            node[keyword] = {k: {"not": {}} if v is False else v for k, v in node[keyword].items()}
            standardise(list(node[keyword].values()))
    for keyword in _SUBSCHEMAS:
        standardise(node.get(keyword))


def _rename(node: Node) -> None:
    for theirs in _GEMINI_NAMES.keys() & node.keys():
        node.setdefault(_GEMINI_NAMES[theirs], node.pop(theirs))
    for size in _SIZES.values():
        if isinstance(node.get(size), str) and node[size].isdecimal():  # Protobuf's int64 in JSON.
            node[size] = int(node[size])
    if isinstance(node.get("defs"), dict) and "$defs" not in node:
        node["$defs"] = node.pop("defs")
    if isinstance(node.get("ref"), str) and node["ref"].startswith("#"):
        node.setdefault("$ref", node.pop("ref"))
    if isinstance(node.get("$ref"), str) and node["$ref"].startswith("#/defs/"):
        node["$ref"] = "#/$defs/" + node["$ref"].removeprefix("#/defs/")


def _read_type(node: Node) -> None:
    stated = node.get("type")
    if not isinstance(stated, str):
        return
    # google-genai writes OBJECT beside the alternatives of any union, such as `int | str`.
    union = stated == "OBJECT" and "anyOf" in node and "properties" not in node
    if union or stated == "TYPE_UNSPECIFIED":
        del node["type"]
        return
    node["type"] = stated.lower()
    # Gemini's enums are lists of strings whatever the type, and the model sends the type's values.
    if node["type"] in ("integer", "number", "boolean") and isinstance(node.get("enum"), list):
        with suppress(ValueError):
            node["enum"] = [json.loads(v) if isinstance(v, str) else v for v in node["enum"]]


def _allow_null(node: Node) -> None:
    if combined := {key: node.pop(key) for key in ("$ref", "allOf", "oneOf") if key in node}:
        node["anyOf"] = [{**combined, **({"anyOf": node["anyOf"]} if "anyOf" in node else {})}]
    if isinstance(node.get("anyOf"), list):
        node["anyOf"].append({"type": "null"})
    types = [node["type"]] if isinstance(node.get("type"), str) else node.get("type")
    if isinstance(types, list) and "null" not in types:
        node["type"] = [*types, "null"]
    if isinstance(node.get("enum"), list) and None not in node["enum"]:
        node["enum"].append(None)
