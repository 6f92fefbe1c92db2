"""Overview's charts: findings, volume, latency, tokens and cost over time."""

from dataclasses import asdict

import plotly.graph_objects as go
import streamlit as st

from lextrace_collectors.model.finding import SEVERITIES
from lextrace_collectors.store import PERIOD_NS
from lextrace_collectors.store.index.activity import latency_ms
from lextrace_dashboard.state import source
from lextrace_dashboard.state.period import Period
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts
from lextrace_dashboard.widgets.charts import COLOURS
from lextrace_dashboard.widgets.trends import DAY_NS, Axis, Series


def show(when: Period) -> None:
    activity = source.store().activity
    axis = Axis.over(when, bounds)
    query = {**asdict(when), **axis.query}
    sums = axis.series(activity.traces("time_ns", sort="ai", **query))
    findings = activity.findings("time_ns", "severity", **query)
    found = axis.series({"time_ns": r["time_ns"], r["severity"]: r["findings"]} for r in findings)

    def bars(series: Series, amount: str, label: str, colour: str) -> go.Bar:
        return axis.bars(say(label), COLOURS[colour], {at: series[at][amount] for at in series})

    for row in sums.values():
        row["quiet"] = row["traces"] - row["with_alarms"]
    counts = {"tickformat": ",~r", "hoverformat": ",d"}
    figures = {
        "findings": axis.figure(
            *(bars(found, level, f"severity.{level}", level) for level in SEVERITIES), **counts
        ),
        "volume": axis.figure(
            bars(sums, "with_alarms", "overview.with_alarms", "warning"),
            bars(sums, "quiet", "traces.none_found", "primary"),
            **counts,
        ),
        "latency": axis.figure(*_latencies(sums), ticksuffix=" s", hoverformat=".2f"),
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


def bounds() -> tuple[int, int]:
    sums = source.store().activity.traces
    days = [row["time_ns"] for row in sums("time_ns", sort="ai", step_ns=DAY_NS)]
    if not 0 < len(days) < 5:
        return min(days, default=0), max(days, default=0) + DAY_NS
    quarters = sums("time_ns", sort="ai")
    return quarters[0]["time_ns"], quarters[-1]["time_ns"] + PERIOD_NS


def _latencies(sums: Series) -> list[go.Scatter]:
    times = sorted(sums)
    return [
        go.Scatter(
            name=say(f"chart.{name}"),
            x=times,
            y=[(latency_ms(sums[at], quantile) or 0) / 1000 for at in times],
            mode="lines+markers",
            marker={"color": COLOURS[colour], "size": 5},
        )
        for name, quantile, colour in (("median", 0.5, "primary"), ("slow", 0.95, "llm"))
    ]
