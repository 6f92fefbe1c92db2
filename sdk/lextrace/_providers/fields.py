"""Read a dict and an SDK's object alike, without importing the SDK or dumping the chunk."""

from collections.abc import Mapping
from enum import Enum
from typing import Any


def fields(value: Any) -> Mapping[str, Any]:
    """The fields of `value`, for reading only; none if it is not an object."""
    if isinstance(value, dict | Mapping):
        return value
    declared: Mapping[str, Any] = getattr(value, "__dict__", {})
    extra = getattr(value, "__pydantic_extra__", None)
    return {**declared, **extra} if extra else declared


def plain(value: Any) -> Any:
    """A copy of `value` in dicts and lists, so that a result shares nothing with a chunk."""
    if isinstance(value, Enum):
        return value.value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping) or hasattr(value, "__dict__"):
        return {key: plain(item) for key, item in fields(value).items()}
    return value
