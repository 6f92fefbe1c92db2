"""Points in time as people type them."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from cyclopts import Parameter

from lextrace_collectors.errors import UserError

Since = Annotated[
    str | None,
    Parameter(help="Only traces from this local date or time on, or this recent: 7d, 12h, 30m."),
]
Until = Annotated[str | None, Parameter(help="Only traces up to this time, or this day's end.")]

_AGO = re.compile(r"(\d{1,5}) ?([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_DAY = re.compile(r"(\d{4})(?:[-./년] ?(\d{1,2})[-./월] ?(\d{1,2})[.일]?|(\d\d)(\d\d))(.*)")


def time_range(since: str | None, until: str | None) -> tuple[int | None, int | None]:
    start = None if since is None else moment_ns(since)
    end = None if until is None else moment_ns(until, end_of_day=True)
    if start is not None and end is not None and start >= end:
        raise UserError(f"--since {since} is not before --until {until}")
    return start, end


def moment_ns(typed: str, *, end_of_day: bool = False) -> int:
    text = typed.strip()
    if ago := _AGO.fullmatch(text.lower()):
        return time.time_ns() - int(
            timedelta(**{_UNITS[ago[2]]: int(ago[1])}).total_seconds() * 1e9
        )
    if not (found := _DAY.fullmatch(text)):
        raise UserError(f"{typed!r} is not a date; put the year first, as in 2026-03-01, or say 7d")
    year, month, number, clock = (part for part in found.groups() if part is not None)
    try:
        moment = datetime.fromisoformat(f"{year}-{month:0>2}-{number:0>2}{clock.upper()}")
        seconds = (moment + timedelta(days=end_of_day and not clock)).timestamp()
    except (ValueError, OverflowError) as error:
        raise UserError(f"{typed!r} is not a date: {error}") from error
    return min(max(round(seconds * 1e6) * 1000, 0), 2**63 - 1)


def day(flag: str, typed: str | None) -> date | None:
    from lextrace.legal import read_date

    found = read_date(typed) if typed else None
    if typed and not found:
        raise UserError(f"{flag} {typed} is not a date: write the year first, as in 2024-03-01")
    return found


def iso(time_ns: int | None) -> str | None:
    return None if time_ns is None else datetime.fromtimestamp(time_ns / 1e9, UTC).isoformat()


def local(time_ns: int | None) -> str:
    """To the minute, in this machine's time zone."""
    if time_ns is None:
        return ""
    return f"{datetime.fromtimestamp(time_ns / 1e9, UTC).astimezone():%Y-%m-%d %H:%M}"
