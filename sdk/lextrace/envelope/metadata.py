"""The immutable context that travels beside a message."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, TypeVar, get_args

from opentelemetry import context

from lextrace._report import report
from lextrace.envelope.frozen import FrozenDict

OnConflict = Literal["raise", "ours", "theirs"]
_RESOLUTIONS = get_args(OnConflict)
_Fields = TypeVar("_Fields", bound=FrozenDict)
_CURRENT = context.create_key("lextrace.metadata")


class MetadataConflictError(ValueError):
    """Two contexts disagree. `conflicts` maps each field's path to both of its values."""

    def __init__(self, conflicts: Mapping[str, tuple[Any, Any]]) -> None:
        super().__init__(conflicts)
        self.conflicts = conflicts

    def __str__(self) -> str:
        found = "; ".join(f"{path} is {a!r} and {b!r}" for path, (a, b) in self.conflicts.items())
        return f'metadata conflict: {found}. Choose with on_conflict="ours" or "theirs"'


class MetadataError(ValueError):
    """A context cannot cross a boundary. `problems` maps each field at fault to the reason."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        super().__init__(problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(f"{field} {reason}" for field, reason in self.problems.items())


class Metadata(FrozenDict):
    """A deeply frozen mapping of tracing fields, handed on by reference.

    >>> Metadata(correlation_id="c1").merge({"origin": "intake"}).origin
    'intake'
    """

    __slots__ = ("__weakref__",)

    @classmethod
    def of(cls, fields: Mapping[str, Any] | None) -> "Metadata":
        """`fields` itself if it is a `Metadata`, else a frozen copy."""
        if fields is None:
            return _EMPTY
        return fields if isinstance(fields, Metadata) else cls(fields)

    @property
    def correlation_id(self) -> Any:
        return self.get("correlation_id")

    @property
    def origin(self) -> Any:
        return self.get("origin")

    @property
    def gateway(self) -> Any:
        return self.get("gateway")

    @property
    def reasoning_effort(self) -> Any:
        return self.get("reasoning_effort")

    def merge(
        self, other: Mapping[str, Any] | None, *, on_conflict: OnConflict = "raise"
    ) -> "Metadata":
        """Both sides' fields, at every depth. `None` means unknown, and yields to a value."""
        return reconcile(self, Metadata.of(other), on_conflict)


_EMPTY = Metadata()


def reconcile(ours: _Fields, theirs: _Fields, on_conflict: OnConflict) -> _Fields:
    """The union of two mappings, with every conflict reported, and raised unless told how."""
    if on_conflict not in _RESOLUTIONS:
        raise ValueError(f"on_conflict is {on_conflict!r}, not one of {_RESOLUTIONS}")
    conflicts: dict[str, tuple[Any, Any]] = {}
    union = _union(ours, theirs, on_conflict, conflicts)
    for path in conflicts:
        report("metadata", "conflict", field=path, resolution=on_conflict)
    if conflicts and on_conflict == "raise":
        raise MetadataConflictError(conflicts)
    return union


def _union(
    ours: _Fields,
    theirs: _Fields,
    on_conflict: OnConflict,
    conflicts: dict[str, tuple[Any, Any]],
    prefix: str = "",
) -> _Fields:
    if theirs is ours or not theirs:
        return ours
    if not ours:
        return theirs
    changed = {}
    for key, value in theirs.items():
        held = ours.get(key)
        if held is value and key in ours:
            continue
        if held is None:
            changed[key] = value
        elif isinstance(held, FrozenDict) and isinstance(value, FrozenDict):
            inner = _union(held, value, on_conflict, conflicts, f"{prefix}{key}.")
            if inner is not held:
                changed[key] = inner
        elif value is not None and (held != value or (type(held) is bool) != (type(value) is bool)):
            conflicts[f"{prefix}{key}"] = (held, value)
            if on_conflict == "theirs":
                changed[key] = value
    return ours._with(changed) if changed else ours


def current_metadata() -> Metadata:
    """The context of the innermost `use_metadata` block; empty outside any.

    >>> current_metadata()
    {}
    """
    found = context.get_value(_CURRENT)
    return found if isinstance(found, Metadata) else _EMPTY


@contextmanager
def use_metadata(
    metadata: Mapping[str, Any] | None = None,
    /,
    *,
    on_conflict: OnConflict = "raise",
    **fields: Any,
) -> Iterator[Metadata]:
    """Add to the current context for a block, and for the asyncio tasks started in it.

    >>> with use_metadata(correlation_id="c1"):
    ...     current_metadata().correlation_id
    'c1'
    """
    added = Metadata.of(metadata).merge(fields, on_conflict=on_conflict)
    merged = current_metadata().merge(added, on_conflict=on_conflict)
    with attached(merged):
        yield merged


@contextmanager
def attached(metadata: Metadata, parent: context.Context | None = None) -> Iterator[None]:
    """Make exactly this context current. Whatever carries OpenTelemetry's context carries it."""
    token = context.attach(context.set_value(_CURRENT, metadata, parent))
    try:
        yield
    finally:
        context.detach(token)
