"""Overview's charts: findings, volume, latency, tokens and cost over time."""

from typing import get_args

import plotly.graph_objects as go
import streamlit as st

from lextrace_collectors.model.finding import SEVERITIES, Kind
from lextrace_collectors.reports.latency import Latencies
from lextrace_collectors.store import Activity, Scope
from lextrace_dashboard.pages.overview_verdict import troubled
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts
from lextrace_dashboard.widgets.charts import COLOURS
from lextrace_dashboard.widgets.trends import Axis, Series


def show(scope: Scope, activity: Activity, latencies: Latencies) -> None:
    axis = Axis.over(scope, activity)
    sums = axis.series(activity.traces("time_ns", sort="ai", **axis.query))
    faults = [kind for kind in get_args(Kind) if kind != "failure"]
    findings = activity.findings("time_ns", "severity", kind=faults, **axis.query)
    found = axis.series({"time_ns": r["time_ns"], r["severity"]: r["findings"]} for r in findings)

    def bars(series: Series, amount: str, label: str, colour: str) -> go.Bar:
        return axis.bars(say(label), COLOURS[colour], {at: series[at][amount] for at in series})

    for row in sums.values():
        row["flagged"] = troubled(row) - row["failed"]
        row["quiet"] = row["traces"] - troubled(row)
    counts = {"tickformat": ",~r", "hoverformat": ",d"}
    figures = {
        "findings": axis.figure(
            *(bars(found, level, f"severity.{level}", level) for level in SEVERITIES), **counts
        ),
        "volume": axis.figure(
            bars(sums, "failed", "chart.failed", "error"),
            bars(sums, "flagged", "chart.flagged", "warning"),
            bars(sums, "quiet", "chart.rest", "primary"),
            **counts,
        ),
        "latency": axis.figure(
            *_latencies(latencies, axis, sums),
            ticksuffix=say("unit.seconds", amount=""),
            hoverformat=".2f",
        ),
        "tokens": axis.figure(
            bars(sums, "input_tokens", "chart.input", "secondary"),
            bars(sums, "output_tokens", "chart.output", "primary"),
            hoverformat=",d",
        ),
        "cost": axis.figure(bars(sums, "cost", "chart.dollars", "tool"), hoverformat=".4f"),
    }
    if not any(row["cost"] for row in sums.values()):
        del figures["cost"]
    for name, column in zip(figures, [*st.columns(2), *st.columns(len(figures) - 2)], strict=True):
        with column:
            figure = figures[name].update_layout(showlegend=True)
            charts.panel(say(f"chart.{name}"), say(f"chart.per.{axis.unit}"), figure, name, 200)


def _latencies(latencies: Latencies, axis: Axis, sums: Series) -> list[go.Scatter]:
    lines = []
    for name, quantile, colour in (("median", 0.5, "primary"), ("slow", 0.95, "llm")):
        points = sorted(latencies.by_bar(quantile, sums, axis.floor).items())
        lines.append(
            go.Scatter(
                name=say(f"chart.{name}"),
                x=[at for at, _ in points],
                y=[ms and ms / 1000 for _, ms in points],
                mode="lines+markers",
                marker={"color": COLOURS[colour], "size": 5},
            )
        )
    return lines
