"""The time range that every page shares."""

from datetime import date, datetime, timedelta

import streamlit as st

from lextrace_dashboard.state import address, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls

HOUR_NS = 3600 * 10**9
HOURS = {"1h": 1, "24h": 24, "7d": 7 * 24, "30d": 30 * 24}
DAYS_AGO = {"today": 0, "yesterday": 1}
FIRST_DAY, LAST_DAY = date(1970, 1, 2), date(2200, 1, 1)  # Nanoseconds must fit 64 bits.


def bounds() -> tuple[int | None, int | None]:
    name = address.get("range") or ""
    if name in HOURS:
        return viewer.current().asked_ns - HOURS[name] * HOUR_NS, None
    if name in DAYS_AGO:
        first = last = _today() - timedelta(days=DAYS_AGO[name])
    elif name == "dates":
        first, last = _days()
    else:
        return None, None
    return _midnight(first), _midnight(last + timedelta(days=1))


def label() -> str | None:
    """None for all time."""
    name = address.get("range")
    if name == "dates":
        return " – ".join(dict.fromkeys(map(str, _days())))
    return say(f"period.{name}") if name in (*DAYS_AGO, *HOURS) else None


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


def _today() -> date:
    looking = viewer.current()
    return datetime.fromtimestamp(looking.asked_ns / 1e9, looking.zone).date()


def _days() -> tuple[date, date]:
    today = _today()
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
