"""The store that pages read, shared by all viewers."""

import time
from collections.abc import Mapping
from functools import lru_cache

import streamlit as st

from lextrace_collectors.dialects import read_trace
from lextrace_collectors.ingest.otlp import read_evidence
from lextrace_collectors.model.span import Segment
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import Store
from lextrace_dashboard.state import period
from lextrace_dashboard.state.launch import settings


@st.cache_resource(show_spinner=False)
def store() -> Store:
    return Store(settings().store.location)


def trace(trace_id: str) -> Trace | None:
    """The evidence is fetched each time, so a late span or an erasure shows at once."""
    return _read(trace_id, tuple(store().evidence.segments(trace_id)))


def revision() -> tuple[list[Mapping[str, object]], int]:
    """Changes when a trace in the time range does, and each minute for "5 minutes ago"."""
    when = period.current()
    sums = store().activity.traces(since_ns=when.since_ns, until_ns=when.until_ns)
    return list(sums), int(time.time() // 60)


@lru_cache(maxsize=4)
def _read(trace_id: str, segments: tuple[Segment, ...]) -> Trace | None:
    evidence = read_evidence(trace_id, segments)
    return read_trace(evidence) if evidence.spans else None
