"""The time range that every page shares."""

import time
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import streamlit as st

from lextrace_dashboard.state import address, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls

HOUR_NS = 3600 * 10**9
HOURS = {"1h": 1, "24h": 24, "7d": 7 * 24, "30d": 30 * 24}
DAYS_AGO = {"today": 0, "yesterday": 1}
FIRST_DAY, LAST_DAY = date(1970, 1, 2), date(2200, 1, 1)  # Nanoseconds must fit 64 bits.


@dataclass(frozen=True)
class Period:
    since_ns: int | None = None
    until_ns: int | None = None

    def closed(self, first_ns: int) -> tuple[int, int]:
        """With both ends. An open range begins at `first_ns`, or a week ago if that is earlier."""
        until_ns = self.until_ns or time.time_ns()
        return self.since_ns or min(first_ns, until_ns - HOURS["7d"] * HOUR_NS), until_ns


def current() -> Period:
    name = address.get("range")
    if name in HOURS:
        return Period(time.time_ns() - HOURS[name] * HOUR_NS)
    if name in DAYS_AGO:
        day = datetime.now(viewer.current().zone).date() - timedelta(days=DAYS_AGO[name])
        return Period(_midnight(day), _midnight(day + timedelta(days=1)))
    if name == "dates":
        first, last = _days()
        return Period(_midnight(first), _midnight(last + timedelta(days=1)))
    return Period()


def picker() -> None:
    names = {name: say(f"period.{name}") for name in ("all", *DAYS_AGO, *HOURS, "dates")}
    if controls.choice("range", say("period.label"), names, default="all") == "dates":
        for name, day in zip(("from", "to"), _days(), strict=True):
            key = controls.follow(name, day)
            st.date_input(
                say(f"period.{name}"),
                value=None,
                key=key,
                min_value=FIRST_DAY,
                max_value=LAST_DAY,
                format="YYYY-MM-DD",
                on_change=controls.publish,
                args=(name,),
            )


def _days() -> tuple[date, date]:
    today = datetime.now(viewer.current().zone).date()
    first, last = _day("from", today - timedelta(days=6)), _day("to", today)
    return min(first, last), max(first, last)


def _day(name: str, default: date) -> date:
    try:
        return min(max(date.fromisoformat(address.get(name) or ""), FIRST_DAY), LAST_DAY)
    except ValueError:
        return default


def _midnight(day: date) -> int:
    moment = datetime(day.year, day.month, day.day, tzinfo=viewer.current().zone)
    return int(moment.timestamp()) * 10**9
