"""Ready rules. A rule is any function from a value to None, or to a message for the model."""

import re
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any

from lextrace._json import same
from lextrace.tools._problems import choices, nearest, show

__all__ = [
    "Rule",
    "article_number",
    "case_number",
    "iso_date",
    "iso_datetime",
    "object_id",
    "one_of",
    "uuid",
]

Rule = Callable[[Any], str | None]

_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_TIME = r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.,][0-9]+)?)?"
_OFFSET = "[Zz]|[+-][0-9]{2}(:?[0-5][0-9])?"
_NUMBER = "[1-9][0-9]{0,3}"
ARTICLE = re.compile(f"(?:제 ?)?({_NUMBER})(?: ?조)?(?: ?의 ?({_NUMBER}))?")
# Two-digit years ran until 1999, and those of the Dangi era (4280 is 1947) until 1961.
_CASE = re.compile("((19|20|42)[0-9]{2}|[4-9][0-9])(?![년월일조항호])[가-힣]{1,4}[1-9][0-9]{0,6}")


def _is(pattern: str | re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _on_the_calendar(parse: Callable[[str], date], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def one_of(*allowed: Any) -> Rule:
    """A rule that admits only these values, and names the nearest to any other."""

    def rule(value: Any) -> str | None:
        if any(same(value, each) for each in allowed):
            return None
        hint = f" (the nearest is {show(near)})" if (near := nearest(value, allowed)) else ""
        return f"expected one of {choices(allowed)}{hint}"

    return rule


def object_id(value: Any) -> str | None:
    """A MongoDB ObjectId."""
    if _is("[0-9a-fA-F]{24}", value):
        return None
    return "expected an ObjectId of 24 hexadecimal digits"


def uuid(value: Any) -> str | None:
    """A UUID in its usual, hyphenated form."""
    if _is("[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", value):
        return None
    return "expected a UUID of 8-4-4-4-12 hexadecimal digits"


def iso_date(value: Any) -> str | None:
    """An ISO 8601 date that is on the calendar."""
    if _is(_DATE, value) and _on_the_calendar(date.fromisoformat, value):
        return None
    return "expected a real calendar date as YYYY-MM-DD"


def iso_datetime(value: Any) -> str | None:
    """An ISO 8601 date and time, with or without an offset."""
    shaped = _is(f"{_DATE}[Tt]{_TIME}({_OFFSET})?", value)
    if shaped and _on_the_calendar(datetime.fromisoformat, value.upper()):
        return None
    return "expected a real date and time as YYYY-MM-DDThh:mm:ss, with Z or an offset if known"


def article_number(value: Any) -> str | None:
    """The number of an article of a Korean statute: 750, "제750조", "3의2" or "제3조의2"."""
    if _is(ARTICLE, str(value) if type(value) is int and value < 10_000 else value):
        return None
    return 'expected an article number alone, in the form 750, "제750조" or "3의2"'


def case_number(value: Any) -> str | None:
    """The shape of a Korean case number: year, case code and serial, as in "2019다12345"."""
    if _is(_CASE, value):
        return None
    return 'expected a case number alone (year, case code, serial), in the form "2019다12345"'


FORMATS: Mapping[str, Rule] = {
    "date": iso_date,
    "date-time": iso_datetime,
    "uuid": uuid,
    "objectid": object_id,
    "kr-article-number": article_number,
    "kr-case-number": case_number,
}
