"""When each step ran, as a Plotly chart with a row for each."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import plotly.graph_objects as go
import streamlit as st

from lextrace_collectors.model.finding import Severity
from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.state import address
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts, safe

DEEPEST_INDENT = 8


class Row(NamedTuple):
    step: Step
    depth: int


def outline(trace: Trace, keep: Callable[[Step], bool]) -> list[Row]:
    """The steps to keep, each under its parent. A loop, since chains may be thousands deep."""
    rows = []
    waiting = [Row(step, 0) for step in reversed(trace.children.get(None, ()))]
    while waiting:
        step, depth = row = waiting.pop()
        if keep(step):
            rows.append(row)
            depth += 1
        waiting += (Row(child, depth) for child in reversed(trace.children.get(step.id, ())))
    return rows


def show(trace: Trace, rows: Sequence[Row], marks: Mapping[str, Severity], selected: str) -> None:
    figure = go.Figure()
    places = range(len(rows))
    for kind in dict.fromkeys(row.step.kind for row in rows):
        steps = {place: row.step for place, row in enumerate(rows) if row.step.kind == kind}
        figure.add_bar(
            name=say(f"step.kind.{kind}"),
            orientation="h",
            y=list(steps),
            base=[(step.start_ns - trace.start_ns) / 1e9 for step in steps.values()],
            x=[max(step.duration_ms, trace.duration_ms / 200) / 1e3 for step in steps.values()],
            marker={"color": charts.COLOURS[kind], "cornerradius": 3},
            width=0.62,
            hoverinfo="skip",
        )
    # A clear bar across each row, so that the briefest step is as easy to click as the longest.
    figure.add_bar(
        orientation="h",
        y=list(places),
        x=[max(trace.duration_ms, 1e-3) / 1e3] * len(rows),
        marker_color=[f"rgba(110,140,230,{0.16 * (row.step.id == selected)})" for row in rows],
        width=1,
        hovertext=[_hover(row.step) for row in rows],
        hoverinfo="text",
        showlegend=False,
    )
    figure.update_traces(unselected_marker_opacity=1)
    figure.update_layout(barmode="overlay", dragmode=False, hovermode="closest")
    figure.update_xaxes(title=say("timeline.axis"), showgrid=True, zeroline=False, domain=[0.36, 1])
    figure.update_yaxes(range=[len(rows) - 0.5, -0.5], visible=False)
    # An axis cannot align labels left to show how steps nest, and annotations are slow to draw.
    figure.add_scatter(
        xaxis="x2",
        x=[min(row.depth, DEEPEST_INDENT) for row in rows],
        y=list(places),
        text=[_label(row, marks.get(row.step.id)) for row in rows],
        mode="text",
        textposition="middle right",
        cliponaxis=False,
        hoverinfo="skip",
        showlegend=False,
    )
    names = {"domain": [0, 0.36], "range": [0, 22], "visible": False, "fixedrange": True}
    figure.update_layout(xaxis2=names)

    def select() -> None:
        for point in st.session_state["timeline"].selection.points:
            address.change(step=rows[int(point["y"])].step.id, message=None)

    charts.show(figure, "timeline", 100 + 26 * len(rows), on_select=select, selection_mode="points")


def _label(row: Row, mark: Severity | None) -> str:
    indent = min(row.depth, DEEPEST_INDENT)
    name = safe.plotly_text(display.excerpt(row.step.name, 30 - indent))
    if mark in ("error", "warning"):
        name = f'<span style="color:{charts.COLOURS[mark]}"><b>▲ {name}</b></span>'
    elif row.step.outcome == "failed":
        name = f"✕ {name}"
    return name


def _hover(step: Step) -> str:
    name = safe.plotly_text(display.excerpt(step.name, 100))
    return (
        f"<b>{name}</b><br>{say(f'step.kind.{step.kind}')} · {display.duration(step.duration_ms)}"
    )
