"""Reads OTLP/JSON as exporters really write it.

Protobuf's own parser takes hex ids for base64, refuses half a surrogate pair, and gives up on the
whole request for one bad span.
"""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cache, partial
from typing import Any

from lextrace_collectors.ingest.otlp.protocol import (
    MAX_VALUE_DEPTH,
    REQUEST_TYPES,
    Malformed,
    Rejections,
    Request,
)
from lextrace_collectors.model.span import Signal

# What a value of the wrong type or range raises, in a conversion or in protobuf's setters.
WRONG_VALUE = (TypeError, ValueError, AttributeError, ArithmeticError, LookupError)
TOO_DEEP = f"a value is nested more than {MAX_VALUE_DEPTH} levels deep"

# Names from before OTLP 1.0, which Tempo still writes.
FORMER_NAMES = {
    "resource_spans": ("batches",),
    "scope_spans": ("instrumentationLibrarySpans", "instrumentation_library_spans"),
    "scope_logs": ("instrumentationLibraryLogs", "instrumentation_library_logs"),
    "scope": ("instrumentationLibrary", "instrumentation_library"),
}

Setter = Callable[[Any, Any, int, Rejections], None]


@contextmanager
def json_errors() -> Iterator[None]:
    """Around a call of the standard parser, the only one that takes half a surrogate pair."""
    try:
        yield
    except RecursionError:
        raise Malformed(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        where = f"{line}column {error.colno}"
        raise Malformed(f"not valid JSON: {error.msg} ({where})", "not_json") from None
    except UnicodeError:
        raise Malformed("the text is not UTF-8", "encoding") from None
    except ValueError:
        raise Malformed("not valid JSON: a number has thousands of digits") from None


def from_json(document: object, signal: Signal, rejections: Rejections) -> Request:
    request = REQUEST_TYPES[signal]()
    try:
        _fill(request, document, 0, rejections)
    except WRONG_VALUE as error:
        raise Malformed(f"not valid OTLP JSON: {error}") from None
    return request


def _fill(message: Any, source: Any, depth: int, rejections: Rejections) -> None:
    if not isinstance(source, dict):
        raise ValueError(f"expected an object, found {_shown(source)}")
    setters = _setters(message.DESCRIPTOR)
    for key, value in source.items():
        # The specification asks receivers to ignore fields that they do not know.
        if value is not None and (setter := setters.get(key)):
            try:
                setter(message, value, depth, rejections)
            except WRONG_VALUE as error:
                raise ValueError(
                    TOO_DEEP if str(error) == TOO_DEEP else f"{key}: {error}"
                ) from None


@cache
def _setters(descriptor: Any) -> dict[str, Setter]:
    return {
        key: _setter(field)
        for field in descriptor.fields
        for key in (field.name, field.json_name, *FORMER_NAMES.get(field.name, ()))
    }


def _setter(field: Any) -> Setter:
    if field.message_type is None:
        return partial(
            _set_scalars if field.is_repeated else _set_scalar, field.name, _reader(field)
        )
    if field.message_type.name == "KeyValue":
        return partial(_set_attributes, field.name)
    if field.name in ("spans", "log_records"):
        return partial(_set_records, field.name)
    if field.is_repeated:
        return partial(_set_messages, field.name)
    return partial(_set_message, field.name, field.name in ("array_value", "kvlist_value"))


def _set_scalar(name: str, read: Callable[[Any], Any], message: Any, value: Any, *_: Any) -> None:
    setattr(message, name, read(value))


def _set_scalars(name: str, read: Callable[[Any], Any], message: Any, values: Any, *_: Any) -> None:
    getattr(message, name).extend(map(read, _listed(values)))


def _set_message(
    name: str, nests: bool, message: Any, source: Any, depth: int, rejections: Rejections
) -> None:
    if depth + nests > MAX_VALUE_DEPTH:
        raise ValueError(TOO_DEEP)
    child = getattr(message, name)
    child.SetInParent()
    _fill(child, source, depth + nests, rejections)


def _set_messages(
    name: str, message: Any, sources: Any, depth: int, rejections: Rejections
) -> None:
    add = getattr(message, name).add
    for source in _listed(sources):
        _fill(add(), source, depth, rejections)


def _set_records(name: str, message: Any, sources: Any, depth: int, rejections: Rejections) -> None:
    records = getattr(message, name)
    for source in _listed(sources):
        try:
            _fill(records.add(), source, depth, rejections)
        except ValueError as error:
            del records[-1]
            title = source.get("name") if isinstance(source, dict) else None
            rejections.add(f"span {_shown(title)}: {error}" if title else f"a record: {error}")


def _set_attributes(
    name: str, message: Any, pairs: Any, depth: int, rejections: Rejections
) -> None:
    add = getattr(message, name).add
    for source in _listed(pairs):
        pair = add()
        try:  # Text is nearly all of a trace, so it skips the general route.
            pair.value.string_value = source["value"]["stringValue"]
            pair.key = source["key"]
        except WRONG_VALUE:
            _fill(pair, source, depth, rejections)


def _listed(values: Any) -> list[Any]:
    if not isinstance(values, list):
        raise ValueError(f"expected a list, found {_shown(values)}")
    return values


def _reader(field: Any) -> Callable[[Any], Any]:
    if field.enum_type is not None:
        return partial(_enum, {value.name: value.number for value in field.enum_type.values})
    if field.type == field.TYPE_BYTES:
        return _id if field.name.endswith("_id") else _base64
    readers: dict[int, Callable[[Any], Any]] = {
        field.TYPE_STRING: text,
        field.TYPE_DOUBLE: _double,
        field.TYPE_BOOL: _boolean,
    }
    return readers.get(field.type, _integer)


def text(value: Any) -> str:
    """JavaScript cuts text between the halves of a surrogate pair; UTF-8 cannot hold a half."""
    if not isinstance(value, str):
        raise ValueError(f"expected text, found {_shown(value)}")
    if value.isascii():
        return value
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _id(value: Any) -> bytes:
    try:
        return bytes.fromhex(value)
    except ValueError:
        if len(value.rstrip("=")) in (11, 22):
            return _base64(value)
        raise ValueError(f"{_shown(value)} is neither a hex nor a base64 id") from None


def _base64(value: Any) -> bytes:
    bare = "".join(text(value).split()).rstrip("=")  # Some encoders break their lines.
    try:
        return b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise ValueError(f"expected base64, found {_shown(value)}") from None


def _double(value: Any) -> float:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, found {_shown(value)}")
    return float(value)


def _integer(value: Any) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str) and value.isdecimal():
        return int(value)
    try:
        number = Decimal(str(value))
        if number.adjusted() < 20 and number == int(number):
            return int(number)
    except (ArithmeticError, ValueError):
        pass
    raise ValueError(f"expected a whole number, found {_shown(value)}")


def _boolean(value: Any) -> bool:
    if value not in (True, False, "true", "false"):
        raise ValueError(f"expected true or false, found {_shown(value)}")
    return value in (True, "true")


def _enum(numbers: dict[str, int], value: Any) -> int:
    if isinstance(value, str) and not value.isdecimal():
        ending = f"_{value.upper()}"
        return next((number for name, number in numbers.items() if f"_{name}".endswith(ending)), 0)
    return _integer(value)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    return repr(value)[:80]
