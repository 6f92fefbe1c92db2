"""The one place where anything from a trace leaves as a file."""

from collections.abc import Callable

import streamlit as st


def button(label: str, trace_id: str, suffix: str, make: Callable[[], str | bytes]) -> None:
    """`make` runs on the click, in a thread that cannot ask who the viewer is."""
    st.download_button(
        label,
        make,
        file_name=f"trace-{trace_id[:8]}-{suffix}",
        key=f"download-{trace_id}-{suffix}",
        icon=":material/download:",
        type="tertiary",
        on_click="ignore",
    )
