"""CSV files that Excel opens with Korean intact, and in which what users wrote stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, tzinfo

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.store import Record, Store, parts
from lextrace_collectors.wording import Language, say

_COLUMNS = (
    *("started", "severity", "kind", "title", "message", "proof", "subject"),
    *("question", "matter", "trace_id", "finding_id"),
)
_RULING_COLUMNS = ("ruling", "reviewer", "decided", "reason")
_LONGEST_CELL = 32_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[1-9][0-9]{0,10}")
# What Excel would turn into a number, a date or a truth value. None of it can end a quoted text.
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_CONVERTED = re.compile(
    rf"(?=.*\d)(?:[\d .,:/%$₩()년월일-]|(?<=\d)e\+?(?=[\d-])|[ap]m|{_MONTH})++|true|false",
    re.IGNORECASE,
)
_LONGEST_LITERAL = 255


def findings_csv(
    store: Store,
    findings: Sequence[Finding],
    language: Language,
    zone: tzinfo | None,
    rulings: Mapping[str, Record] | None = None,
) -> bytes:
    """`rulings`, by the id of their finding, add columns."""
    ids = {finding.trace_id for finding in findings}
    summaries = {k: s for part in parts(ids) for k, s in store.traces.get_many(part).items()}

    def ruled(finding: Finding) -> Iterator[object]:
        if ruling := (rulings or {}).get(finding.id):
            yield say(f"review.{ruling.body['decision']}", language)
            yield from (ruling.actor, moment(ruling.created_ns, zone), ruling.body["note"])

    rows = (
        (
            moment(summary.start_ns, zone),
            say(f"severity.{found.severity}", language),
            say(f"kind.{found.kind}", language),
            found.title(language),
            found.message(language),
            say(f"proof.{found.proof}", language),
            found.culprit or found.field or found.tool or found.params.get("citation"),
            summary.question,
            summary.matter,
            found.trace_id,
            found.id,
            *ruled(found),
        )
        for found in findings
        if (summary := summaries.get(found.trace_id))
    )
    return as_csv(_COLUMNS if rulings is None else _COLUMNS + _RULING_COLUMNS, rows, language)


def moment(time_ns: int, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(time_ns // 10**9, UTC).astimezone(zone)


def as_csv(columns: Sequence[str], rows: Iterable[Sequence[object]], language: Language) -> bytes:
    """Each column is worded as `column.<name>`. A row that ends early is filled with blanks."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(say(f"column.{name}", language) for name in columns)
    writer.writerows([*map(_cell, row), *[""] * (len(columns) - len(row))] for row in rows)
    return sheet.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    cell = str(value or "")[:_LONGEST_CELL]
    # Excel in Korea also takes a full-width sign for the start of a formula.
    if _FORMULA.match(unicodedata.normalize("NFKC", cell)):
        return f"'{cell}"
    is_converted = len(cell) <= _LONGEST_LITERAL and _CONVERTED.fullmatch(cell)
    # Excel ignores a CSV's own quotation marks, and would show an apostrophe.
    return f'="{cell}"' if is_converted and not _PLAIN_NUMBER.fullmatch(cell) else cell
