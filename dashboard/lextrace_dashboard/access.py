"""Logs who views and exports traces, where people sign in."""

import time

import streamlit as st

from lextrace_collectors.store.access_log import AccessLog
from lextrace_dashboard import source, viewer

SAME_VIEW_SECONDS = 15 * 60  # Each click draws the page again, and is not a new view.


def viewed(trace_id: str) -> None:
    """Call before showing a trace's text: if the log cannot be written, nothing is shown."""
    logged: dict[str, float] = st.session_state.setdefault("viewed", {})
    if time.time() - logged.get(trace_id, 0) > SAME_VIEW_SECONDS:
        exported(trace_id, "view")
        logged[trace_id] = time.time()


def exported(trace_id: str, what: str) -> None:
    if name := viewer.current().name:
        AccessLog(source.store().db).add(name, what, trace_id)
