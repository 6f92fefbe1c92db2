"""`lextrace findings`"""

import sys
from typing import Literal

from lextrace_cli.moments import Since, Until, time_range
from lextrace_cli.options import DEFAULT_STORE, JsonFlag, StoreFlags, Switch
from lextrace_cli.output import print_json, print_table
from lextrace_collectors.model.finding import SEVERITIES, Kind
from lextrace_collectors.reports.spreadsheet import findings_csv
from lextrace_collectors.store import FindingFilter, Store
from lextrace_collectors.wording import Language


def findings(
    *,
    trace: str | None = None,
    kind: Kind | None = None,
    since: Since = None,
    until: Until = None,
    fail_on: Literal["error", "warning"] | None = None,
    language: Language = "en",
    csv: Switch = False,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
) -> int:
    """List findings, the newest trace's first.

    Parameters
    ----------
    trace
        Only this trace's findings. The start of its id is enough.
    kind
        Only findings of this kind.
    fail_on
        Exit with status 1 if a listed finding is this severe, or worse.
    language
        The language of the findings' sentences.
    csv
        Print a CSV file for Excel.
    """
    since_ns, until_ns = time_range(since, until)
    with Store(store.location) as opened:
        trace_id = None if trace is None else opened.traces.resolve(trace)
        found = opened.findings.find(
            FindingFilter(trace_id=trace_id, kind=kind, since_ns=since_ns, until_ns=until_ns)
        )
        sheet = findings_csv(opened, found, language, None) if csv else None
    if json:
        print_json([finding.as_json(language) for finding in found])
    elif sheet:
        sys.stdout.buffer.write(sheet)
    else:
        print_table(
            ("Trace", "Severity", "Kind", "Finding"),
            [(f.trace_id[:12], f.severity, f.kind, f.message(language)) for f in found],
            empty="No findings.",
        )
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    return int(any(finding.severity in failing for finding in found))
