"""A tool's JSON Schema, compiled once, and never the cause of a network request."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import jsonschema
import regex
from jsonschema import ValidationError
from jsonschema.exceptions import UnknownType
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from lextrace.tools._errors import SchemaError
from lextrace.tools._keywords import Node, cpu_limit, declared, extended
from lextrace.tools._problems import Path, excerpt, field_name
from lextrace.tools._spellings import standardise

BASE_SECONDS = 1
CHARACTERS_A_SECOND = 20_000
_DRAFTS = (jsonschema.Draft202012Validator, jsonschema.Draft7Validator, jsonschema.Draft4Validator)
_OPENING = ("additionalProperties", "unevaluatedProperties")


def _draft_of(root: Node) -> Any:
    named = None
    if isinstance(root.get("$schema"), str):
        named = jsonschema.validators.validator_for(root, default=_DRAFTS[0])
    standardise(root)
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
        self._validator = extended(_draft_of(root))(root, registry=Registry())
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
            waiting += [node[key] for key in ("if", "then", "else") if key in node]
            waiting += node.get("dependentSchemas", {}).values()
            waiting += node.get("dependencies", {}).values()
            if options := [*node.get("anyOf", ()), *node.get("oneOf", ())]:
                fitting = [each for each in options if self._fits(each, value)]
                waiting += fitting or options
                if isinstance(value, dict) and any(map(_takes_any_object, fitting)):
                    waiting.append({"additionalProperties": True})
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
            own = [sub for part in parts for sub in declared(part, key)]
            if closed and not own and key not in required:
                yield (*path, key), item, names
            else:
                yield from self.invented(item, own or extra, (*path, key))

    def may_hold(self, steps: list[str]) -> bool:
        """Whether valid arguments can have a field at this path. `[]` steps into an array."""
        nodes = [self.root]
        for step in steps:
            parts = self.parts(nodes)
            if step == "[]":
                nodes = [_item(part, 0) for part in parts]
                continue
            nodes = [sub for part in parts for sub in declared(part, step)]
            if not nodes:
                return not any("properties" in p for p in parts) or bool(_extra(parts))
        return True

    def _fits(self, node: Any, value: Any) -> bool:
        return value is ... or bool(self._validator.evolve(schema=node).is_valid(value))


def _takes_any_object(node: Any) -> bool:
    return node is True or set(node) <= {"type", "title", "description"}


def _extra(parts: list[Node]) -> list[Any]:
    """The schemas under which an object expressly takes keys that it does not declare."""
    return [part[key] for part in parts for key in _OPENING if part.get(key, False) is not False]


def _item(node: Node, index: int) -> Any:
    items = node.get("items")
    leading = items if isinstance(items, list) else node.get("prefixItems", ())
    return leading[index] if index < len(leading) else items


@contextmanager
def using_schema(characters: int = 0) -> Iterator[None]:
    """Give a schema its time for arguments of this size, and blame it for what it raises."""
    seconds = BASE_SECONDS + characters / CHARACTERS_A_SECOND
    try:
        with cpu_limit(seconds):
            yield
    except SchemaError:
        raise
    except Unresolvable as error:
        cause = f"the $ref {error.ref!r} is not in the schema, and none is ever fetched"
        raise SchemaError(cause) from error
    except TimeoutError as error:
        cause = f"a pattern or $ref of the schema ran for more than {seconds:.0f} s"
        raise SchemaError(cause) from error
    except RecursionError as error:
        raise SchemaError("the schema is nested too deeply, or is its own $ref") from error
    # The metaschema checks neither patterns nor what a $ref points at.
    except (regex.error, UnknownType, AttributeError, TypeError, ValueError) as error:
        raise SchemaError(f"the schema cannot be used: {excerpt(str(error), 200)}") from error


@lru_cache(maxsize=256)
def compiled(text: str) -> Schema:
    with using_schema():
        return Schema(json.loads(text))
