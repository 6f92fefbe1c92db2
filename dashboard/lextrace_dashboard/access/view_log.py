"""Logs who views, lists and exports traces, where people sign in."""

import time
from collections.abc import Callable, Iterable

import streamlit as st

from lextrace_dashboard.state import source, viewer

SAME_VIEW_SECONDS = 15 * 60  # Each click draws the page again, and is not a new view.


def viewed(trace_id: str) -> None:
    """Call before showing a trace's text: if the log cannot be written, nothing is shown."""
    _log_once("view", [trace_id])


def listed(trace_ids: Iterable[str]) -> None:
    """The same for a list, whose rows show the start of each question and answer."""
    _log_once("list", trace_ids)


def _log_once(action: str, trace_ids: Iterable[str]) -> None:
    if not (name := viewer.current().name):
        return
    now = time.time()
    logged: dict[tuple[str, str], float] = st.session_state.setdefault("viewed", {})
    if new := [key for key in trace_ids if now - logged.get((action, key), 0) > SAME_VIEW_SECONDS]:
        source.store().access_log.add(name, action, *new)
        logged.update({(action, key): now for key in new})


def logger(trace_id: str, action: str) -> Callable[[], None]:
    """The function writes the entry, and may be called from any thread."""
    name, log = viewer.current().name, source.store().access_log
    return lambda: log.add(name, action, trace_id) if name else None
