"""Findings as a CSV file that Excel opens with Korean intact and nothing to calculate."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from datetime import tzinfo

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.store import Store, parts
from lextrace_collectors.wording import Language, say

_COLUMNS = (
    *("started", "severity", "kind", "title", "message", "proof", "subject"),
    *("question", "matter", "trace_id", "finding_id"),
)
_LONGEST_CELL = 32_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")


def findings_csv(
    store: Store, findings: Sequence[Finding], language: Language, zone: tzinfo | None
) -> bytes:
    ids = {finding.trace_id for finding in findings}
    summaries = {k: s for part in parts(ids) for k, s in store.traces.get_many(part).items()}
    sheet = io.StringIO()
    writer = csv.writer(sheet, quoting=csv.QUOTE_ALL)
    writer.writerow(say(f"column.{name}", language) for name in _COLUMNS)
    for found in findings:
        if summary := summaries.get(found.trace_id):
            cells = (
                f"{summary.start.astimezone(zone):%Y-%m-%d %H:%M:%S}",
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
            )
            writer.writerow(_inert(str(cell or "")) for cell in cells)
    return sheet.getvalue().encode("utf-8-sig", errors="replace")


def _inert(cell: str) -> str:
    cell = cell[:_LONGEST_CELL]
    # Excel in Korea also takes a full-width sign for the start of a formula.
    return f"'{cell}" if _FORMULA.match(unicodedata.normalize("NFKC", cell)) else cell
