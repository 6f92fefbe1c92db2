"""JSON as a tool call needs it: with one meaning, or not at all."""

import json
import math
import re
from typing import Any, NoReturn

SURROGATE = re.compile("[\ud800-\udfff]")
_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def join_surrogates(text: str) -> str:
    """Make one character of each pair of adjacent halves."""
    return _PAIR.sub(lambda pair: pair[0].encode("utf-16", "surrogatepass").decode("utf-16"), text)


def same(a: Any, b: Any) -> bool:
    """Equality in which, unlike Python's, `true` is not `1`."""
    waiting = [(a, b)]
    while waiting:
        a, b = waiting.pop()
        if isinstance(a, dict) and isinstance(b, dict):
            if a.keys() != b.keys():
                return False
            waiting += ((value, b[key]) for key, value in a.items())
        elif isinstance(a, list) and isinstance(b, list):
            if len(a) != len(b):
                return False
            waiting += zip(a, b, strict=True)
        elif a != b or isinstance(a, bool) != isinstance(b, bool):
            return False
    return True


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and not same(found[key], value):
            raise ValueError(f"the key {json.dumps(key, ensure_ascii=False)} has two values")
        found[key] = value
    return found


def _not_a_number(text: str) -> NoReturn:
    raise ValueError(f"{text[:40]} is not a finite number")


def _float(text: str) -> float:
    return number if math.isfinite(number := float(text)) else _not_a_number(text)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=_not_a_number, parse_float=_float
)
_SPACE = re.compile(r"[ \t\r\n]*")


def parse_objects(text: str) -> list[dict[str, Any]]:
    """The whole objects that make up `text`, back to back. Anything else is a `ValueError`."""
    text = join_surrogates(text)
    objects = []
    at = 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = _DECODER.raw_decode(text, space.end())
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        if not isinstance(value, dict):
            raise ValueError("it is not an object")
        objects.append(value)
    if SURROGATE.search(text):  # One half may have come escaped and the other as it is.
        return list(json.loads(join_surrogates(json.dumps(objects, ensure_ascii=False))))
    return objects


def parse_object(text: str) -> dict[str, Any]:
    """Exactly one whole object, or a `ValueError`."""
    objects = parse_objects(text)
    if len(objects) != 1:
        raise ValueError(f"it holds {len(objects)} objects")
    return objects[0]
