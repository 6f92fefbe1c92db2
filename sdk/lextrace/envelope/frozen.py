"""Containers that refuse every write, and the way into and out of them.

`_asdict` is the hook by which LangGraph's checkpointers store an object: they call its class with
the result. No container derives from `dict` or `list`: C code such as `heapq` or
`dict.update(x, ...)` writes to those without asking a subclass.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, NoReturn
from uuid import UUID

from typing_extensions import Self

MAX_DEPTH = 100
SCALARS = frozenset({str, int, float, bool, bytes, type(None)})


class FrozenError(TypeError, AttributeError):
    """A write to something that others rely on staying as it is."""


def _refuse(self: object, *_args: object, **_kwargs: object) -> NoReturn:
    raise FrozenError(f"{type(self).__name__} cannot be changed; build a new one instead")


class Frozen:
    """Refuses attribute and item writes, and is its own copy."""

    __slots__ = ()
    __setattr__ = __delattr__ = __setitem__ = __delitem__ = _refuse

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self


_SHARED = (Frozen, Enum, date, time, timedelta, Decimal, UUID, PurePath)


class FrozenList(Frozen, tuple[Any, ...]):
    """A list that cannot change. It equals a list or tuple of the same items."""

    __slots__ = ()
    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __iadd__ = __imul__ = _refuse
    __hash__ = tuple.__hash__

    def __new__(cls, items: Iterable[Any] = ()) -> Self:
        return tuple.__new__(cls, map(freeze, items))

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(list(self))

    def _asdict(self) -> dict[str, Any]:
        return {"items": thaw(self)}


class FrozenDict(Frozen, Mapping[str, Any]):
    """A mapping that cannot change. It equals a dict of the same items."""

    __slots__ = ("_items",)
    _items: Mapping[str, Any]
    update = setdefault = pop = popitem = clear = __ior__ = _refuse

    def __new__(cls, items: Mapping[str, Any] | None = None, /, **more: Any) -> Self:
        return cls._of({key: freeze(value) for key, value in {**(items or {}), **more}.items()})

    @classmethod
    def _of(cls, frozen_items: dict[str, Any]) -> Self:
        self = object.__new__(cls)
        object.__setattr__(self, "_items", MappingProxyType(frozen_items))
        return self

    def _with(self, frozen_items: dict[str, Any]) -> Self:
        return self._of({**self._items, **frozen_items})

    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self._items),)

    def __repr__(self) -> str:
        return repr(dict(self._items))

    def _asdict(self) -> dict[str, Any]:
        return {key: thaw(value) for key, value in self.items()}


class _FrozenModel(FrozenDict):
    """The fields of a Pydantic model, such as a retrieved document. It thaws into that model."""

    __slots__ = ("_given", "_model")
    _model: Any
    _given: frozenset[str]

    def _with(self, frozen_items: dict[str, Any]) -> Any:
        return freeze(thaw(self).model_copy(update=frozen_items))

    def __reduce__(self) -> tuple[Any, ...]:
        return freeze, (thaw(self),)


def freeze(value: Any, _depth: int = 0) -> Any:
    """A deeply immutable equal of `value`. What is frozen already is shared, not copied."""
    kind = type(value)
    if kind in SCALARS or (kind is not dict and kind is not list and isinstance(value, _SHARED)):
        return value
    if _depth >= MAX_DEPTH:
        raise ValueError(f"the value contains itself, or is nested more than {MAX_DEPTH} deep")
    if kind is list:
        return tuple.__new__(FrozenList, [freeze(item, _depth + 1) for item in value])
    if kind is dict or isinstance(value, Mapping):
        return FrozenDict._of(
            {k: v if type(v) in SCALARS else freeze(v, _depth + 1) for k, v in value.items()}
        )
    if isinstance(value, str):
        return str.__str__(value)  # A subclass may carry attributes that can be written.
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, Sequence | Set):
        items = [freeze(item, _depth + 1) for item in value]
        if isinstance(value, Set):
            return frozenset(items)
        return tuple(items) if isinstance(value, tuple) else tuple.__new__(FrozenList, items)
    if hasattr(type(value), "model_construct"):
        fields = _FrozenModel._of({key: freeze(item, _depth + 1) for key, item in value})
        object.__setattr__(fields, "_model", type(value))
        object.__setattr__(fields, "_given", frozenset(value.model_fields_set))
        return fields
    raise TypeError(f"a {type(value).__name__} cannot be frozen; pass it as plain data")


def thaw(value: Any) -> Any:
    """A private copy of `value` in plain dicts and lists, for `json.dumps` or an SDK."""
    if isinstance(value, _FrozenModel):
        return value._model.model_construct(set(value._given), **value._asdict())
    if isinstance(value, Mapping):
        return {key: thaw(item) for key, item in value.items()}
    if isinstance(value, FrozenList | list):
        return [thaw(item) for item in value]
    if isinstance(value, tuple):
        return tuple(map(thaw, value))
    return value
