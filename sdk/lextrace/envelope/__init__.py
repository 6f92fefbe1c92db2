"""Messages and metadata that cannot change after they are made."""

from lextrace.envelope._edits import MutationError
from lextrace.envelope._gateway import Gateway
from lextrace.envelope._protection import protect
from lextrace.envelope._threads import CarryingExecutor, carry
from lextrace.envelope._wire import (
    from_headers,
    from_meta,
    to_headers,
    to_meta,
    use_headers,
    use_meta,
)
from lextrace.envelope.frozen import FrozenDict, FrozenError, FrozenList, freeze, thaw
from lextrace.envelope.history import History
from lextrace.envelope.message import Envelope
from lextrace.envelope.metadata import (
    Metadata,
    MetadataConflictError,
    MetadataError,
    current_metadata,
    use_metadata,
)

__all__ = [
    "CarryingExecutor",
    "Envelope",
    "FrozenDict",
    "FrozenError",
    "FrozenList",
    "Gateway",
    "History",
    "Metadata",
    "MetadataConflictError",
    "MetadataError",
    "MutationError",
    "carry",
    "current_metadata",
    "freeze",
    "from_headers",
    "from_meta",
    "protect",
    "thaw",
    "to_headers",
    "to_meta",
    "use_headers",
    "use_meta",
    "use_metadata",
]
