"""Messages and metadata that cannot change after they are made."""

from lextrace.envelope.frozen import FrozenDict, FrozenError, FrozenList, freeze, thaw
from lextrace.envelope.metadata import (
    Metadata,
    MetadataConflictError,
    current_metadata,
    use_metadata,
)

__all__ = [
    "FrozenDict",
    "FrozenError",
    "FrozenList",
    "Metadata",
    "MetadataConflictError",
    "current_metadata",
    "freeze",
    "thaw",
    "use_metadata",
]
