"""Private copies of mutable messages, and where one has come to differ from its original."""

from collections.abc import Iterator
from copy import copy
from dataclasses import fields, is_dataclass
from typing import Any

from lextrace._providers.envelopes import as_blocks
from lextrace.envelope._content import CACHE_HINT
from lextrace.envelope.frozen import MAX_DEPTH, SCALARS

Path = tuple[Any, ...]


def parts_of(value: Any) -> dict[Any, Any] | None:
    """What a dict, list, tuple, Pydantic model or dataclass holds; None for anything else."""
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, list) or type(value) is tuple:
        return dict(enumerate(value))
    if hasattr(type(value), "model_construct"):
        return {**vars(value), **(value.__pydantic_extra__ or {})}
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    return None


def put(holder: Any, key: Any, part: Any) -> None:
    """Set one part, past the validators and frozen flag of a model or dataclass."""
    if isinstance(holder, dict | list):
        holder[key] = part
    elif key in (extra := getattr(holder, "__pydantic_extra__", None) or {}):
        extra[key] = part
    else:
        object.__setattr__(holder, key, part)


def with_parts(value: Any, replaced: dict[Any, Any]) -> Any:
    """A shallow copy of `value` with some of its parts replaced."""
    if type(value) is tuple:
        return tuple(replaced.get(index, part) for index, part in enumerate(value))
    twin = copy(value)
    for key, part in replaced.items():
        put(twin, key, part)
    return twin


def private_copy(value: Any, within: tuple[int, ...] = ()) -> Any:
    """A deep copy of the data in `value`. Other objects, such as clients, are shared."""
    if id(value) in within or len(within) > MAX_DEPTH:
        return value
    within = (*within, id(value))
    kind = type(value)
    if kind is dict:
        return _copy_parts(value, within)
    if kind is list:
        return [part if type(part) in SCALARS else private_copy(part, within) for part in value]
    if hasattr(kind, "model_construct"):
        twin = value.__copy__()
        vars(twin).update(_copy_parts(vars(twin), within))
        if extra := twin.__pydantic_extra__:
            extra.update(_copy_parts(extra, within))
        return twin
    if isinstance(value, set | bytearray):
        return copy(value)
    parts = parts_of(value)
    return value if parts is None else with_parts(value, _copy_parts(parts, within))


def _copy_parts(parts: dict[Any, Any], within: tuple[int, ...]) -> dict[Any, Any]:
    copied = parts.copy()
    for key, part in parts.items():
        kind = type(part)
        if kind not in SCALARS:
            empty = (kind is dict or kind is list) and not part
            copied[key] = kind() if empty else private_copy(part, within)
    return copied


def _is_untouched(before: Any, after: Any) -> bool:
    """A quick yes for the usual case: plain containers around the very same values."""
    kind = type(before)
    if kind is not type(after) or (kind is not dict and kind is not list):
        return False
    if len(before) != len(after):
        return False
    for key in before if kind is dict else range(len(before)):
        if kind is dict and key not in after:
            return False
        old, new = before[key], after[key]
        if old is not new and not _is_untouched(old, new):
            return False
    return True


def differences(before: Any, after: Any, path: Path = ()) -> Iterator[Path]:
    """The path of each difference. A list that changed in length is one difference."""
    if _is_untouched(before, after):
        return
    old, new = parts_of(before), parts_of(after)
    if old is None or new is None:
        comparable = type(before) in SCALARS or isinstance(before, set | bytearray)
        if not (comparable and type(before) is type(after) and before == after):
            yield path
    elif type(before) is not type(after) or (isinstance(before, list) and len(old) != len(new)):
        yield path
    else:
        for key in old | new:
            if key not in old or key not in new:
                yield (*path, key)
            elif old[key] is not new[key]:
                yield from differences(old[key], new[key], (*path, key))


def is_bookkeeping(path: Path, before: dict[str, Any], after: dict[str, Any]) -> bool:
    """Giving a message its id, or a block a cache hint, changes nothing that is said."""
    if path == ("id",):
        return before.get("id") is None
    if path == ("content",):  # Plain text has to become a block before it can take the hint.
        return _unhinted(before.get("content")) == _unhinted(after.get("content"))
    return path[0] in ("content", "additional_kwargs", CACHE_HINT) and CACHE_HINT in path


def _unhinted(content: object) -> object:
    if not isinstance(content, str | list):
        return content
    return [
        {**block, CACHE_HINT: None} if isinstance(block, dict) else block
        for block in as_blocks(content)
    ]


def spell(path: Path) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
