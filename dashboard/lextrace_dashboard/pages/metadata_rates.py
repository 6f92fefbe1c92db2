"""The foot of Metadata: the share of model calls that lost a field."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from lextrace_collectors.store import Activity
from lextrace_dashboard import display
from lextrace_dashboard.state import filters, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts, controls, safe
from lextrace_dashboard.widgets.trends import Axis

MOST_ROWS = 20
_COLOURS = ("primary", "warning", "tool", "llm", "error", "other")
_LABELS = {"field": "field", "model": "name", "service": "service", "library": "library"}


class Rate(NamedTuple):
    name: str
    rows: Sequence[Mapping[str, Any]]  # Over time: `lossy` of `calls`.

    def total(self, amount: str) -> int:
        return sum(row.get(amount, 0) for row in self.rows)


def show() -> None:
    scope = filters.current()
    activity = source.store().activity.within(scope)
    (losses,) = activity.losses()
    if not losses["steps"]:
        return
    safe.show(safe.section(say("metadata.rates"), say("metadata.rates_hint")))
    by = controls.tabs("by", {name: say(f"metadata.by.{name}") for name in _LABELS}, small=True)
    axis = Axis.over(scope, activity)
    rates = _by_field(activity, axis) if by == "field" else _by_call(activity, axis, _LABELS[by])
    rates = sorted(rates, key=lambda rate: (-rate.total("lossy"), -rate.total("calls")))[:MOST_ROWS]
    rows = [
        [rate.name, display.count(lossy), display.count(calls), display.share(lossy, calls)]
        for rate in rates
        for lossy, calls in [(rate.total("lossy"), rate.total("calls"))]
    ]
    headings = ["", say("metadata.losses"), say("fact.llm_calls"), say("metadata.rates")]
    others = losses["steps"] - losses["calls"]
    elsewhere = (
        safe.tag("p", safe.muted(say("metadata.elsewhere", count=others))) if others else None
    )
    if not losses["calls"]:
        safe.show(elsewhere)
        return
    left, right = st.columns([6, 5])
    with left, st.container(border=True, key="lx-panel-rates"):
        lossy = (rate for rate in rates if rate.total("lossy"))
        lines = (_line(axis, rate, colour) for rate, colour in zip(lossy, _COLOURS, strict=False))
        figure = axis.figure(*lines, hoverformat=".1f", ticksuffix="%")
        charts.show(figure.update_layout(showlegend=True), "rates", 260)
    with right:
        safe.show(safe.table(headings, rows, numeric=(1, 2, 3)), elsewhere)


def _by_field(activity: Activity, axis: Axis) -> list[Rate]:
    """Any call could lose any field, so each is set against all calls."""
    calls = [
        {"time_ns": row["time_ns"], "calls": row["calls"]}
        for row in activity.calls("time_ns", kind="llm", **axis.query)
    ]
    lost = defaultdict(list)
    for row in activity.losses("field", "time_ns", **axis.query):
        if row["calls"]:
            lost[row["field"]].append({"time_ns": row["time_ns"], "lossy": row["calls"]})
    return [Rate(_name(say(f"field.{name}", name)), [*calls, *lost[name]]) for name in lost]


def _by_call(activity: Activity, axis: Axis, label: str) -> list[Rate]:
    rows = defaultdict(list)
    for row in activity.calls(label, "time_ns", kind="llm", **axis.query):
        rows[row[label]].append(row)
    return [Rate(_name(name), rows[name]) for name in rows]


def _name(name: str) -> str:
    return display.excerpt(name, 60) or say("metadata.unnamed")


def _line(axis: Axis, rate: Rate, colour: str) -> go.Scatter:
    sums: Mapping[Any, Counter[str]] = axis.series(rate.rows)
    times = sorted(at for at in sums if sums[at]["calls"])
    return go.Scatter(
        name=safe.plotly_text(rate.name),
        x=times,
        y=[100 * sums[at]["lossy"] / sums[at]["calls"] for at in times],
        marker={"color": charts.COLOURS[colour], "size": 5},
    )
