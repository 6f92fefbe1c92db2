"""Metadata: which field was lost at which hop?"""

from collections import Counter
from dataclasses import asdict

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.recorded import HOPS, lost_at
from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.pages import overview_charts, problems
from lextrace_dashboard.state import period, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts, controls, evidence, safe, stream
from lextrace_dashboard.widgets.trends import Axis

MOST_LINES = 6
_COLOURS = ("primary", "warning", "tool", "llm", "error", "other")


def show() -> None:
    problems.show("metadata", "metadata_loss", _case)
    _rates()


def _case(trace: Trace, found: Finding) -> None:
    step = trace.by_id.get(found.span_id)
    hops = _hops(step, found) if step else None
    if step and hops:
        safe.show(safe.section(say("metadata.hops"), display.excerpt(step.library)), hops)
    else:
        safe.show(evidence.table(found.evidence, trace))
    if step and any(chunk.fields for chunk in step.chunks):
        stream.heat_map(step.chunks)


def _hops(step: Step, found: Finding) -> Markup | None:
    journeys = dict(step.recorded.hops) if step.recorded else {}
    if "hops" in found.evidence:  # It also knows what an earlier call carried.
        journeys[found.evidence["field"]] = found.evidence["hops"]
    journeys = {k: at for k, at in journeys.items() if any(v is not None for v in at.values())}
    columns = [hop for hop in HOPS if any(hop in at for at in journeys.values())]
    rows = []
    for field, at in sorted(journeys.items(), key=lambda journey: not lost_at(journey[1])):
        cells: list[safe.Content] = [
            safe.tag("b", say(f"field.{field}", display.excerpt(field, 40)))
        ]
        for hop in columns:
            if hop == lost_at(at):
                cells.append(safe.badge(f"✖ {say('metadata.lost')}", "error"))
            elif at.get(hop) is not None:
                cells.append(safe.badge("✓", "good", hint=display.value(at[hop])[:1000]))
            else:
                cells.append(safe.badge(say("stream.absent")) if hop in at else safe.muted("·"))
        rows.append(cells)
    headings = [
        say("metadata.field"),
        *(f"{'→ ' * bool(n)}{say(f'hop.{hop}')}" for n, hop in enumerate(columns)),
    ]
    return safe.table(headings, rows) if rows else None


def _rates() -> None:
    activity, when = source.store().activity, period.current()
    axis = Axis.over(when, overview_charts.bounds)
    query = {**asdict(when), **axis.query}
    alarms = {"kind": "metadata_loss", "severity": ("error", "warning"), **query}
    if not activity.findings(**alarms)[0]["findings"]:
        return
    safe.show(safe.section(say("metadata.rates"), say("metadata.rates_hint")))
    choices = {
        name: say(f"metadata.by.{name}") for name in ("field", "model", "service", "library")
    }
    by = controls.tabs("by", choices, small=True)
    label = {"model": "name", "field": "kind"}.get(by, by)  # Every call could lose any field.
    losses, calls = (
        activity.findings("time_ns", by, **alarms),
        activity.calls("time_ns", label, kind="llm", **query),
    )
    totals: Counter[str] = Counter()
    for row in losses:
        totals[row[by]] += row["steps"]
    lines, rows = [], []
    for (name, total), colour in zip(totals.most_common(MOST_LINES), _COLOURS, strict=False):
        lost = axis.series(row for row in losses if row[by] == name)
        # A loss outside any model call, as at a gateway, is set against all calls.
        made = axis.series([row for row in calls if row[label] == name] or calls)
        shown = say(f"field.{name}", name) if by == "field" else name
        shown = display.excerpt(shown, 60) or say("metadata.unnamed")
        times = sorted(made)
        rates = [100 * lost[at]["steps"] / made[at]["calls"] for at in times]
        marker = {"color": charts.COLOURS[colour], "size": 5}
        lines.append(go.Scatter(name=safe.plotly_text(shown), x=times, y=rates, marker=marker))
        count = sum(made[at]["calls"] for at in times)
        rows.append(
            [shown, display.count(total), display.count(count), display.share(total, count)]
        )
    left, right = st.columns([6, 5])
    with left, st.container(border=True, key="lx-panel-rates"):
        charts.show(
            axis.figure(*lines, hoverformat=".2f").update_layout(showlegend=True), "rates", 260
        )
    with right:
        headings = ["", say("metadata.losses"), say("fact.llm_calls"), say("metadata.rates")]
        safe.show(safe.table(headings, rows, numeric=(1, 2, 3)))
