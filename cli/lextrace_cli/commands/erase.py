"""`lextrace erase`"""

import getpass

from lextrace_cli.opening import existing_store
from lextrace_cli.options import (
    DEFAULT_ANALYSIS,
    DEFAULT_REDACTION,
    DEFAULT_STORE,
    AnalysisFlags,
    JsonFlag,
    RedactionFlags,
    StoreFlags,
    Switch,
)
from lextrace_cli.output import print_json
from lextrace_cli.subjects import NOBODY, Subject
from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.errors import UserError
from lextrace_collectors.server import retention
from lextrace_collectors.settings.privacy import RetentionSettings
from lextrace_collectors.store import Store
from lextrace_collectors.store.erasure import Erased


def erase(
    *,
    subject: Subject = NOBODY,
    older_than: float | None = None,
    reason: str = "",
    dry_run: Switch = False,
    json: JsonFlag = False,
    store: StoreFlags = DEFAULT_STORE,
    analysis: AnalysisFlags = DEFAULT_ANALYSIS,
    redaction: RedactionFlags = DEFAULT_REDACTION,
) -> int:
    """Erase traces for good. The exit status is 1 if a legal hold kept any of those named.

    Parameters
    ----------
    older_than
        Every trace that began more than this many days ago.
    reason
        Kept in each tombstone, so name no client in it.
    dry_run
        Only list what would be erased.
    """
    if bool(subject.given) == (older_than is not None):
        raise UserError("name one of --trace, --conversation, --user, --matter and --older-than")
    if older_than is not None and not 0 < older_than <= 36_500:
        raise UserError("--older-than is a number of days, more than 0 and at most 36500")
    with existing_store(store.location) as opened:
        analyst = Analyst(opened, analysis)
        analyst.catch_up()  # Whose a trace is shows only once it is analysed.
        if older_than:
            chosen = retention.expired(
                opened, RetentionSettings(keep_days=older_than, keep_other_days=older_than)
            )
        else:
            chosen = _named(opened, subject, redaction)
        if dry_run:
            held = opened.erasure.held(chosen)
            result = Erased([key for key in chosen if key not in held], sorted(held))
        else:
            result = opened.erasure.erase(chosen, getpass.getuser(), reason)
            analyst.catch_up()  # Later turns' findings may quote what was erased.
            opened.erasure.scrub(thorough=True)
    if json:
        print_json({"dry_run": dry_run, **result._asdict()})
    else:
        _print(result, dry_run)
    return int(bool(result.held))


def _named(store: Store, subject: Subject, redaction: RedactionFlags) -> list[str]:
    scope, values = subject.resolve(store, redaction)
    if scope != "trace_id":
        if found := store.erasure.matching(scope, values):
            return found
        raise UserError(f"no trace has this {scope}; it must be typed exactly as the agent sent it")
    if not store.evidence.segments(values[0]) and not store.records.of(values):
        raise UserError(f"no trace {values[0]} is in {store.name}")
    return values


def _print(result: Erased, dry_run: bool) -> None:
    for trace_id in result.erased if dry_run else ():
        print(trace_id)
    print(f"Traces {'that would be ' if dry_run else ''}erased: {len(result.erased):,}.")
    if result.held:
        print(f"Kept under a legal hold: {len(result.held):,}. See `lextrace hold list`.")
