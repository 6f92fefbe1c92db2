"""The JSON Schema keywords that we check differently from the library, and their time limit."""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import cache
from typing import Any

import jsonschema
import regex
from jsonschema import ValidationError

from lextrace.tools._patterns import for_python
from lextrace.tools.rules import FORMATS

Node = dict[str, Any]

_REFERENCES = ("$ref", "$dynamicRef")
_DEADLINE: ContextVar[float] = ContextVar("lextrace_schema_deadline")


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Patterns and references are the two ways in which a short schema can run for ever.

    A limit inside another cannot extend it.
    """
    token = _DEADLINE.set(min(time.thread_time() + seconds, _DEADLINE.get(float("inf"))))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def _seconds_left() -> float:
    if (left := _DEADLINE.get() - time.thread_time()) <= 0:
        raise TimeoutError
    return left


def _matches(pattern: str, text: str) -> bool:
    """`regex`, unlike `re`, knows `\\p{Hangul}` and can be stopped."""
    return regex.search(for_python(pattern), text, timeout=_seconds_left()) is not None


def declared(node: Node, key: str) -> list[Any]:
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
        if declared(node, key):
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


def _multiple_of(_validator: Any, step: Any, value: Any, _node: Node) -> Iterator[ValidationError]:
    """In the decimals that were written: as binary floats, 19.99 is no multiple of 0.01."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        number, unit = (Fraction(str(n) if isinstance(n, float) else n) for n in (value, step))
        if number % unit:
            yield ValidationError("")


def _unique(_validator: Any, unique: bool, value: Any, _node: Node) -> Iterator[ValidationError]:
    """The library compares objects pair by pair, which is quadratic."""
    if unique and isinstance(value, list) and len(set(map(_identity, value))) < len(value):
        yield ValidationError("")


def _identity(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return "array", *map(_identity, value)
    return isinstance(value, bool), value


def _timed(keyword: Callable[..., Any]) -> Callable[..., Any]:
    def timed(*args: Any) -> Any:
        _seconds_left()
        return keyword(*args)

    return timed


@cache
def extended(draft: Any) -> Any:
    keywords = {
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "additionalProperties": _additional,
        "required": _required,
        "format": _format,
        "multipleOf": _multiple_of,
        "dependencies": jsonschema.Draft7Validator.VALIDATORS["dependencies"],  # In any draft.
        "uniqueItems": _unique,
        **{key: _timed(draft.VALIDATORS[key]) for key in _REFERENCES if key in draft.VALIDATORS},
    }
    return jsonschema.validators.extend(draft, keywords)  # type: ignore[no-untyped-call]
