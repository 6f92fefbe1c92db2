"""A tool's JSON Schema, compiled once, and never the cause of a network request."""

import json
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

import jsonschema
import regex
from jsonschema import ValidationError
from jsonschema.exceptions import UnknownType
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from lextrace.tools.errors import SchemaError
from lextrace.tools.problems import Path, field_name
from lextrace.tools.rules import FORMATS

Node = dict[str, Any]

PATTERN_SECONDS = 0.5
_DRAFTS = (jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator)
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_SUBSCHEMAS = (
    *("items", "prefixItems", "additionalProperties", "contains"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
)
_OPENING = ("additionalProperties", "unevaluatedProperties")


def _matches(pattern: str, text: str) -> bool:
    """`regex`, unlike `re`, knows `\\p{Hangul}` and can be stopped."""
    return regex.search(pattern, text, timeout=PATTERN_SECONDS) is not None


def _declared(node: Node, key: str) -> list[Any]:
    found = [sub for p, sub in node.get("patternProperties", {}).items() if _matches(p, key)]
    return [node["properties"][key], *found] if key in node.get("properties", ()) else found


def _pattern(_validator: Any, pattern: str, value: Any, _node: Node) -> Iterator[ValidationError]:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError("")


def _pattern_properties(validator: Any, patterns: Node, value: Any, _node: Node) -> Iterator[Any]:
    for key in value if isinstance(value, dict) else ():
        for pattern, sub in patterns.items():
            if _matches(pattern, key):
                yield from validator.descend(value[key], sub, path=key)


def _additional(validator: Any, sub: Any, value: Any, node: Node) -> Iterator[ValidationError]:
    """One error for each key, where the library gives one sentence for all."""
    for key in value if isinstance(value, dict) else ():
        if _declared(node, key):
            continue
        if sub is False:
            yield ValidationError("", path=[key], instance=value[key])
        else:
            yield from validator.descend(value[key], sub, path=key)


def _required(_validator: Any, names: Any, value: Any, _node: Node) -> Iterator[ValidationError]:
    if isinstance(value, dict):
        yield from (ValidationError("", path=[name]) for name in names if name not in value)


def _format(_validator: Any, name: str, value: Any, _node: Node) -> Iterator[ValidationError]:
    if isinstance(value, str) and name in FORMATS and (expected := FORMATS[name](value)):
        yield ValidationError(expected)


@cache
def _extended(draft: Any) -> Any:
    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional,
        "required": _required,
        "format": _format,
    }
    return jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]


def _standardise(node: Any) -> None:
    """Rewrite the OpenAPI spellings that Gemini uses: `"type": "STRING"` and `nullable`."""
    if isinstance(node, list):
        for item in node:
            _standardise(item)
    if not isinstance(node, dict):
        return
    node.pop("$schema", None)  # It would switch a reference back to the library's own keywords.
    if isinstance(node.get("type"), str):
        node["type"] = node["type"].lower()
        if node.get("nullable") is True and node["type"] != "null":
            node["type"] = [node["type"], "null"]
            if isinstance(node.get("enum"), list) and None not in node["enum"]:
                node["enum"].append(None)
    for keyword in _SCHEMA_MAPS:
        if isinstance(node.get(keyword), dict):
            _standardise(list(node[keyword].values()))
    for keyword in _SUBSCHEMAS:
        _standardise(node.get(keyword))


def _draft_of(root: Node) -> Any:
    named = None
    if isinstance(root.get("$schema"), str):
        named = jsonschema.validators.validator_for(root, default=_DRAFTS[0])
    _standardise(root)
    errors = []
    for draft in (named, *_DRAFTS) if named in _DRAFTS else _DRAFTS:
        error = next(draft(draft.META_SCHEMA).iter_errors(root), None)
        if error is None:
            return draft
        errors.append(error)
    where = field_name(tuple(errors[0].absolute_path)) or "its top"
    raise SchemaError(f"the schema is not valid JSON Schema at {where}: {errors[0].message[:200]}")


class Schema:
    def __init__(self, root: Node) -> None:
        self.root = root
        self._validator = _extended(_draft_of(root))(root, registry=Registry())
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))

    def errors(self, value: Any) -> list[ValidationError]:
        return list(self._validator.iter_errors(value))

    def parts(self, nodes: Iterable[Any], value: Any = ...) -> list[Node]:
        """`nodes` and all that they refer to or combine; of alternatives, those `value` fits."""
        found: dict[int, Node] = {}
        waiting = list(nodes)
        for node in waiting:
            if not isinstance(node, dict) or id(node) in found:
                continue
            found[id(node)] = node
            if "$ref" in node:
                waiting.append(self._resolver.lookup(node["$ref"]).contents)
            waiting += node.get("allOf", ())
            waiting += [node[key] for key in ("then", "else") if key in node]
            waiting += node.get("dependentSchemas", {}).values()
            waiting += node.get("dependencies", {}).values()
            if options := [*node.get("anyOf", ()), *node.get("oneOf", ())]:
                waiting += [each for each in options if self._fits(each, value)] or options
        return list(found.values())

    def invented(
        self, value: Any, nodes: list[Any], path: Path = ()
    ) -> Iterator[tuple[Path, Any, list[str]]]:
        """Keys that no part of the schema declares, each with its value and the declared names.

        Closing every subschema instead would reject what a sibling in `allOf` declares.
        """
        if not isinstance(value, dict | list) or not (parts := self.parts(nodes, value)):
            return
        if isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.invented(item, [_item(p, index) for p in parts], (*path, index))
            return
        extra = _extra(parts)
        closed = not extra and any("properties" in part for part in parts)
        names = list(dict.fromkeys(n for p in parts for n in p.get("properties", ())))
        required = {name for part in parts for name in part.get("required", ())}
        for key, item in value.items():
            declared = [sub for part in parts for sub in _declared(part, key)]
            if closed and not declared and key not in required:
                yield (*path, key), item, names
            else:
                yield from self.invented(item, declared or extra, (*path, key))

    def may_hold(self, steps: list[str]) -> bool:
        """Whether valid arguments can have a field at this path. `[]` steps into an array."""
        nodes = [self.root]
        for step in steps:
            try:
                parts = self.parts(nodes)
            except UNUSABLE as error:
                raise unusable(error) from error
            if step == "[]":
                nodes = [_item(part, 0) for part in parts]
                continue
            nodes = [sub for part in parts for sub in _declared(part, step)]
            if not nodes:
                return not any("properties" in p for p in parts) or bool(_extra(parts))
        return True

    def _fits(self, node: Any, value: Any) -> bool:
        return value is ... or bool(self._validator.evolve(schema=node).is_valid(value))


def _extra(parts: list[Node]) -> list[Any]:
    """The schemas under which an object expressly takes keys that it does not declare."""
    return [part[key] for part in parts for key in _OPENING if part.get(key, False) is not False]


def _item(node: Node, index: int) -> Any:
    items = node.get("items")
    leading = items if isinstance(items, list) else node.get("prefixItems", ())
    return leading[index] if index < len(leading) else items


# What a schema that passed its metaschema can still raise when it is used.
UNUSABLE = (Unresolvable, UnknownType, RecursionError, TimeoutError, regex.error)


def unusable(error: Exception) -> SchemaError:
    if isinstance(error, Unresolvable):
        return SchemaError(f"the $ref {error.ref!r} is not in the schema, and none is ever fetched")
    if isinstance(error, TimeoutError):
        return SchemaError(f"a pattern of the schema ran for more than {PATTERN_SECONDS} s")
    if isinstance(error, RecursionError):
        return SchemaError("the schema is nested too deeply, or refers to itself without end")
    return SchemaError(f"the schema cannot be used: {error}")


@lru_cache(maxsize=256)
def compiled(text: str) -> Schema:
    try:
        return Schema(json.loads(text))
    except UNUSABLE as error:
        raise unusable(error) from error
