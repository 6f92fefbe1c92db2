"""The time range that every page shares."""

from datetime import date, datetime, timedelta

from lextrace_dashboard.state import address, viewer

HOUR_NS = 3600 * 10**9
HOURS = {"1h": 1, "24h": 24, "7d": 7 * 24, "30d": 30 * 24}
DAYS_AGO = {"today": 0, "yesterday": 1}
NAMES = ("all", *DAYS_AGO, *HOURS, "dates")
FIRST_DAY, LAST_DAY = date(1970, 1, 2), date(2200, 1, 1)  # Nanoseconds must fit 64 bits.


def bounds() -> tuple[int | None, int | None]:
    name = address.get("range") or ""
    if name in HOURS:
        return viewer.current().asked_ns - HOURS[name] * HOUR_NS, None
    if name in DAYS_AGO:
        first = last = _today() - timedelta(days=DAYS_AGO[name])
    elif name == "dates":
        first, last = days()
    else:
        return None, None
    return _midnight(first), _midnight(last + timedelta(days=1))


def _today() -> date:
    looking = viewer.current()
    return datetime.fromtimestamp(looking.asked_ns / 1e9, looking.zone).date()


def days() -> tuple[date, date]:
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
