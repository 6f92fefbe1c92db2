"""Plotly figures in the dashboard's style. Labels from traces go through `safe.plotly_text`."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from lextrace_dashboard.widgets import safe

# Mid tones, which read on both the light and the dark background.
COLOURS = {
    "error": "#e0524d",
    "warning": "#e3a030",
    "info": "#8b97ab",
    "good": "#35a37c",
    "primary": "#5878dc",
    "secondary": "#a5b8f0",
    "agent": "#5878dc",
    "llm": "#9670d8",
    "tool": "#2ea39a",
    "retriever": "#4aa3d8",
    "other": "#a3acba",
}


def show(figure: go.Figure, key: str, height: int = 220, **options: Any) -> None:
    figure.update_layout(
        template="none",
        height=height,
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
    )
    figure.update_xaxes(automargin=True)
    figure.update_yaxes(automargin=True)
    st.plotly_chart(figure, key=key, height=height, config={"displayModeBar": False}, **options)


def panel(heading: str, hint: str | None, figure: go.Figure, key: str, height: int = 220) -> None:
    with st.container(border=True, key=f"lx-panel-{key}"):
        safe.show(safe.tag("div", safe.tag("strong", heading), safe.muted(hint), cls="lx-line"))
        show(figure, key, height)
