"""Sums over time, as charts in the viewer's own hours and days."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import plotly.graph_objects as go

from lextrace_collectors.store import PERIOD_NS, Activity, Scope
from lextrace_dashboard import display
from lextrace_dashboard.state import viewer
from lextrace_dashboard.state.period import HOUR_NS

DAY_NS = 24 * HOUR_NS
FEWEST_BARS = 16

Row = Mapping[str, Any]
Series = dict[datetime, Counter[str]]


@dataclass(frozen=True)
class Axis:
    since_ns: int
    until_ns: int

    @classmethod
    def over(cls, scope: Scope, activity: Activity) -> "Axis":
        """An open range runs from the first trace to the last. `activity` is the scope's."""
        if scope.since_ns is not None:
            return cls(scope.since_ns, scope.until_ns or viewer.current().asked_ns)
        step, offset = DAY_NS, _offset_ns(viewer.current().asked_ns)
        days = activity.traces("time_ns", sort="ai", step_ns=step, offset_ns=offset)
        starts = [row["time_ns"] for row in days]
        if 0 < len(starts) < 5:
            step, starts = PERIOD_NS, [r["time_ns"] for r in activity.traces("time_ns", sort="ai")]
        first, last = min(starts, default=0), max(starts, default=0) + step
        return cls(max(min(first, last - FEWEST_BARS * PERIOD_NS), 0), last)

    @property
    def unit(self) -> str:
        days = (self.until_ns - self.since_ns) / DAY_NS
        return "quarter" if days < 0.6 else "hour" if days < 4 else "day" if days < 200 else "month"

    @property
    def query(self) -> dict[str, int]:
        """Days differ in length where clocks change, so the store sums hours and we sum those."""
        step = PERIOD_NS if self.unit == "quarter" else HOUR_NS
        return {"step_ns": step, "offset_ns": _offset_ns(self.until_ns)}

    def series(self, rows: Iterable[Row]) -> Series:
        sums: Series = defaultdict(Counter)
        for row in rows:
            amounts = {name: n for name, n in row.items() if isinstance(n, int | float)}
            sums[self.floor(row["time_ns"])].update(amounts)
        return sums

    def bars(self, name: str, colour: str, values: Mapping[datetime, float]) -> go.Bar:
        width = self._length.total_seconds() * 800
        return go.Bar(name=name, x=list(values), y=list(values.values()), width=width).update(
            marker_color=colour
        )

    def figure(self, *marks: go.Bar | go.Scatter, **y_axis: object) -> go.Figure:
        first, last = self.floor(self.since_ns), self.floor(self.until_ns - 1)
        hover = {"month": "%Y-%m", "day": "%Y-%m-%d"}.get(self.unit, "%Y-%m-%d %H:%M")
        ticks = {"month": "%Y-%m", "day": "%m-%d", "hour": "%H:%M<br>%m-%d"}
        x_axis = {
            "type": "date",
            "range": [first - self._length / 2, last + self._length / 2],
            "tickformat": ticks.get(self.unit, ticks["hour"]),
            "hoverformat": hover,
            "showgrid": False,
            "nticks": 6,
        }
        layout = {"barmode": "stack", "hovermode": "x unified", "dragmode": False}
        y_axis = {"rangemode": "tozero", "nticks": 5, "zeroline": False, **y_axis}
        return go.Figure(marks, {**layout, "xaxis": x_axis, "yaxis": y_axis})

    @property
    def _length(self) -> timedelta:
        minutes = {"quarter": 15, "hour": 60, "day": 1440, "month": 30 * 1440}
        return timedelta(minutes=minutes[self.unit])

    def floor(self, ns: int) -> datetime:
        at = display.local(ns).replace(tzinfo=None, second=0, microsecond=0)
        at = at.replace(minute=at.minute // 15 * 15 if self.unit == "quarter" else 0)
        if self.unit in ("day", "month"):
            at = at.replace(hour=0, day=1 if self.unit == "month" else at.day)
        return at


def _offset_ns(time_ns: int) -> int:
    return int((display.local(time_ns).utcoffset() or timedelta()).total_seconds()) * 10**9
