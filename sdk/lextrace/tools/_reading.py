"""Arguments as plain JSON data, whatever form they were handed over in."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from lextrace._json import parse_object
from lextrace.tools._problems import Path, Problem, excerpt

MAX_DEPTH = 64


class _NotJsonError(Exception):
    pass


def read_arguments(arguments: Any) -> dict[str, Any] | Problem:
    """A private copy of the arguments as plain JSON data, or why there is none."""
    if isinstance(arguments, str):
        try:
            arguments = parse_object(arguments)
        except ValueError as error:
            return Problem((), "json", f"one whole JSON object ({error})", excerpt(arguments))
    try:
        data = _as_json(arguments, ())
    except _NotJsonError as error:
        problem: Problem = error.args[0]
        return problem
    return data if isinstance(data, dict) else Problem((), "type", "an object", data)


def _as_json(value: Any, path: Path) -> Any:
    """Frameworks hand over dates, enums and models that they have already built from JSON."""
    if isinstance(value, Enum):
        return _as_json(value.value, path)
    if isinstance(value, float) and not math.isfinite(value):
        raise _NotJsonError(Problem(path, "type", "a finite number", str(value)))
    if value is None or isinstance(value, str | int | float):
        return value
    if len(path) >= MAX_DEPTH:
        raise _NotJsonError(Problem(path[:1], "depth", f"at most {MAX_DEPTH} levels", "more"))
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, (*path, str(key))) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(item, (*path, index)) for index, item in enumerate(value)]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, UUID | Decimal | PurePath):
        return str(value)
    if is_dataclass(value):
        return _as_json({each.name: getattr(value, each.name) for each in fields(value)}, path)
    if hasattr(value, "model_dump"):
        return _as_json(value.model_dump(mode="json", by_alias=True, exclude_unset=True), path)
    raise _NotJsonError(Problem(path, "type", "a JSON value", f"a {type(value).__name__}"))
