"""The store that pages read, shared by all viewers."""

from functools import lru_cache

import streamlit as st

from lextrace.legal import StatuteFolder
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.otlp import read_evidence
from lextrace_collectors.model.span import Segment
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.settings.legal import open_folder
from lextrace_collectors.store import Store
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say

LARGE_BYTES = 8_000_000  # Reading a larger trace that stopped the worker could stop this process.


@st.cache_resource(show_spinner=False)
def store() -> Store:
    return Store(settings().store.location)


def library() -> StatuteFolder | None:
    return open_folder(settings().analysis.statutes, settings().analysis.precedents)


def trace(trace_id: str) -> Trace | None:
    """The evidence is fetched each time, so a late span or an erasure shows at once."""
    summary = store().traces.get(trace_id)
    if summary and summary.unanalysed and (size := store().evidence.size(trace_id)) > LARGE_BYTES:
        raise UserError(say("set_aside.too_large", megabytes=size / 1e6))
    return _read(trace_id, tuple(store().evidence.segments(trace_id)))


@lru_cache(maxsize=4)
def _read(trace_id: str, segments: tuple[Segment, ...]) -> Trace | None:
    evidence = read_evidence(trace_id, segments)
    return read_trace(evidence) if evidence.spans else None
