"""Turn the schema library's errors into problems that say what was expected."""

from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError

from lextrace.tools._keywords import Node
from lextrace.tools._problems import Path, Problem, choices, nearest, show
from lextrace.tools._schema import Schema, using_schema
from lextrace.tools.rules import FORMATS

_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "array": "an array",
    "object": "an object",
}
_LIMITS = {
    "const": "exactly {}",
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "more than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} characters",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
    "minProperties": "at least {} fields",
    "maxProperties": "at most {} fields",
    "pattern": "text matching {}",
    "uniqueItems": "no repeated items",
    "contains": "at least one item matching {}",
    "not": "anything that does not match {}",
}


def schema_problems(schema: Schema, arguments: Any, *, allow_unknown: bool) -> list[Problem]:
    with using_schema(len(repr(arguments))):
        problems = [p for error in schema.errors(arguments) for p in _explain(schema, error)]
        invented = [] if allow_unknown else list(schema.invented(arguments, [schema.root]))
    named = {(path[:-1], "unevaluatedProperties") for path, _, _ in invented}
    problems = [problem for problem in problems if (problem.path, problem.rule) not in named]
    problems += [_unknown(*found) for found in invented]
    # A value of the wrong type breaks its other rules too; the type's line already says all.
    mistyped = {problem.path for problem in problems if problem.rule == "type"}
    unique = {
        (problem.path, problem.rule, problem.rule == "unknown" or problem.expected): problem
        for problem in problems
        if problem.rule == "type" or problem.path not in mistyped
    }
    return list(unique.values())


def _unknown(path: Path, value: Any, names: list[str]) -> Problem:
    expected = f"only {choices(names)}" if names else "no arguments here"
    return Problem(path, "unknown", expected, value, nearest(path[-1], names))


def _explain(schema: Schema, error: ValidationError) -> Iterator[Problem]:
    path, rule, got = tuple(error.absolute_path), str(error.validator), error.instance
    limit: Any = error.validator_value
    node = error.schema if isinstance(error.schema, dict) else {}
    if rule == "required":
        declared = (part.get("properties", {}).get(path[-1]) for part in schema.parts([node]))
        yield Problem(path, rule, _describe(schema, next(filter(None, declared), {})))
    elif rule == "additionalProperties":
        yield _unknown(path, got, list(node.get("properties", ())))
    elif rule in ("anyOf", "oneOf") and error.context:
        yield from _explain_alternatives(schema, error, node)
    elif rule == "oneOf":
        yield Problem(path, rule, f"a value that fits only one of {show(limit, 600)}", got)
    elif rule == "type":
        yield Problem(path, rule, _describe(schema, node), got)
    elif rule == "enum":
        yield Problem(path, rule, f"one of {choices(limit)}", got, nearest(got, limit))
    elif rule == "format":
        yield Problem(path, rule, error.message.removeprefix("expected "), got)
    elif error.validator is None or (rule, limit) == ("not", {}):
        yield Problem(path, "not", "no value here", got)
    elif rule in _LIMITS:
        yield Problem(path, rule, _limit(node, rule), got)
    else:
        yield Problem(path, rule, f"a value that meets {rule} ({error.message[:300]})", got)


def _explain_alternatives(schema: Schema, error: ValidationError, node: Node) -> Iterator[Problem]:
    """Speak of the one alternative that the model was evidently aiming at, if there is one."""
    path = tuple(error.absolute_path)
    options: dict[Any, list[Problem]] = {}
    for inner in error.context or ():
        option = inner.relative_schema_path[0] if inner.relative_schema_path else None
        options.setdefault(option, []).extend(_explain(schema, inner))
    aimed = [
        problems
        for problems in options.values()
        if not any(p.path == path and p.rule in ("type", "const") for p in problems)
    ]
    tagged = [ps for ps in aimed if not any(p.rule == "const" for p in ps)] or aimed
    if len(tagged) == 1:
        yield from tagged[0]
    elif tagged:
        ways = (" and ".join(_demand(problem, path) for problem in ps[:5]) for ps in tagged)
        expected = ", or ".join(dict.fromkeys(ways))
        yield Problem(path, str(error.validator), expected, error.instance)
    else:
        yield Problem(path, "type", _describe(schema, node), error.instance)


def _demand(problem: Problem, within: Path) -> str:
    if problem.path == within:
        return problem.expected
    if problem.rule == "unknown":
        return f"no {problem.field}"
    return f"{problem.field} as {problem.expected}"


def _limit(node: Node, rule: str) -> str:
    value = node[rule]
    if node.get(exclusive := f"exclusive{rule.title()}") is True:  # As draft 4 spells it.
        rule = exclusive
    return _LIMITS[rule].format(value if rule == "pattern" else show(value, 300))


def _describe(schema: Schema, node: Any) -> str:
    """What a value must be, so that the next attempt does not trip over the next rule."""
    kinds: list[str] = []
    for part in schema.parts([node]):
        types = part.get("type", [])
        if "enum" in part:
            kinds.append(f"one of {choices(part['enum'])}")
        elif "const" in part:
            kinds.append(_limit(part, "const"))
        elif types:
            names = [types] if isinstance(types, str) else types
            limits = [_limit(part, r) for r in _LIMITS if not isinstance(part.get(r, True), bool)]
            if part.get("format") in FORMATS:
                limits.append(str(FORMATS[part["format"]]("")).removeprefix("expected "))
            if part.get("required"):
                limits.append(f"with {choices(part['required'])}")
            kind = " or ".join(_TYPES.get(name, name) for name in names)
            kinds.append(f"{kind} ({', '.join(limits)})" if limits else kind)
    return " or ".join(dict.fromkeys(kinds)) or "a value"
