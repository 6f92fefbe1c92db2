"""The immutable context that travels beside a message."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, get_args

from opentelemetry import context

from lextrace._report import report
from lextrace.envelope.frozen import FrozenDict

OnConflict = Literal["raise", "ours", "theirs"]
_CURRENT = context.create_key("lextrace.metadata")


class MetadataConflictError(ValueError):
    """Two contexts disagree. `conflicts` maps each field's path to both of its values."""

    def __init__(self, conflicts: Mapping[str, tuple[Any, Any]]) -> None:
        super().__init__(conflicts)
        self.conflicts = conflicts

    def __str__(self) -> str:
        found = "; ".join(f"{path} is {a!r} and {b!r}" for path, (a, b) in self.conflicts.items())
        return f'metadata conflict: {found}. Choose with on_conflict="ours" or "theirs"'


class Metadata(FrozenDict):
    """A deeply frozen mapping of tracing fields, handed on by reference.

    >>> Metadata(correlation_id="c1").merge({"origin": "intake"}).origin
    'intake'
    """

    __slots__ = ("__weakref__",)

    @classmethod
    def of(cls, fields: Mapping[str, Any] | None) -> "Metadata":
        """`fields` itself if it is a `Metadata`, else a frozen copy."""
        if isinstance(fields, Metadata):
            return fields
        return cls(fields) if fields else _EMPTY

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
        if on_conflict not in get_args(OnConflict):
            raise ValueError(f"on_conflict is {on_conflict!r}, not one of {get_args(OnConflict)}")
        theirs = Metadata.of(other)
        if theirs is self or not theirs:
            return self
        if not self:
            return theirs
        conflicts: dict[str, tuple[Any, Any]] = {}
        fields = _union(self, theirs, on_conflict, conflicts)
        for path in conflicts:
            report("metadata", "conflict", field=path, resolution=on_conflict)
        if conflicts and on_conflict == "raise":
            raise MetadataConflictError(conflicts)
        unchanged = all(key in self and self[key] is value for key, value in fields.items())
        return self if unchanged else Metadata._of(fields)


_EMPTY = Metadata()


def _union(
    ours: FrozenDict,
    theirs: FrozenDict,
    on_conflict: OnConflict,
    conflicts: dict[str, tuple[Any, Any]],
    prefix: str = "",
) -> dict[str, Any]:
    fields = dict(ours)
    for key, value in theirs.items():
        held = fields.get(key)
        if held is None:
            fields[key] = value
        elif value is None or (held == value and isinstance(held, bool) == isinstance(value, bool)):
            continue
        elif isinstance(held, FrozenDict) and isinstance(value, FrozenDict):
            inner = _union(held, value, on_conflict, conflicts, f"{prefix}{key}.")
            fields[key] = FrozenDict._of(inner)
        else:
            conflicts[f"{prefix}{key}"] = (held, value)
            if on_conflict == "theirs":
                fields[key] = value
    return fields


def current_metadata() -> Metadata:
    """The context of the innermost `use_metadata` block; empty outside any."""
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
