"""Finds what a command's arguments name, or says why it cannot."""

from typing import TYPE_CHECKING

from lextrace_collectors.errors import UserError
from lextrace_collectors.store import Store

if TYPE_CHECKING:
    from lextrace_collectors.model.trace import Trace


def existing_store(location: str) -> Store:
    """A mistyped path must not pass for an empty, and so faultless, store."""
    return Store(location, create=False)


def named_trace(store: Store, given: str) -> "Trace":
    from lextrace_collectors.analysis.analyser import load_trace

    if (trace := load_trace(store, store.traces.resolve(given))) is None:
        raise UserError(f"trace {given} has no spans")
    return trace
