"""Logs who views and exports traces, where people sign in."""

import time
from collections.abc import Callable

import streamlit as st

from lextrace_dashboard.state import source, viewer

SAME_VIEW_SECONDS = 15 * 60  # Each click draws the page again, and is not a new view.


def viewed(trace_id: str) -> None:
    """Call before showing a trace's text: if the log cannot be written, nothing is shown."""
    logged: dict[str, float] = st.session_state.setdefault("viewed", {})
    if time.time() - logged.get(trace_id, 0) > SAME_VIEW_SECONDS:
        logger(trace_id, "view")()
        logged[trace_id] = time.time()


def logger(trace_id: str, action: str) -> Callable[[], None]:
    """The function writes the entry, and may be called from any thread."""
    name, log = viewer.current().name, source.store().access_log
    return lambda: log.add(name, action, trace_id) if name else None
