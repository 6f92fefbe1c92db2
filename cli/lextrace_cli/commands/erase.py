"""`lextrace erase`"""

import getpass
import sys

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
from lextrace_collectors.analysis import erasing
from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.analysis.custody import read_all_owners
from lextrace_collectors.analysis.erasing import ErasureReport
from lextrace_collectors.errors import UserError
from lextrace_collectors.server import retention
from lextrace_collectors.settings.privacy import RetentionSettings
from lextrace_collectors.store import Store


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
    """Erase traces for good. The exit status is 1 if a hold kept any, or a client's may remain.

    Parameters
    ----------
    older_than
        Every trace that arrived more than this many days ago.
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
        actor = getpass.getuser()
        if older_than:
            report = _by_age(opened, older_than, actor, reason, dry_run)
        else:
            scope, values = subject.resolve(opened, redaction)
            report = erasing.erase(opened, scope, values, actor, reason, dry_run=dry_run)
        if not dry_run:
            opened.erasure.scrub(thorough=True)
        if json:
            print_json({"dry_run": dry_run, **report._asdict()})
        else:
            _print(report, dry_run)
        if not dry_run:
            sys.stdout.flush()
            Analyst(opened, analysis).catch_up()  # Later turns have lost their findings.
    left = report.still_holding_its_words or report.later_turns
    return int(bool(report.held or (left and not subject.trace)))


def _by_age(store: Store, days: float, actor: str, reason: str, dry_run: bool) -> ErasureReport:
    read_all_owners(store)
    chosen = retention.expired(store, RetentionSettings(keep_days=days, keep_other_days=days))
    if not dry_run:
        return ErasureReport(*erasing.erase_traces(store, chosen, actor, reason), [], [])
    held = erasing.held_among(store, chosen)
    return ErasureReport([key for key in chosen if key not in held], sorted(held), [], [])


def _print(report: ErasureReport, dry_run: bool) -> None:
    for trace_id in report.erased if dry_run else ():
        print(trace_id)
    print(f"Traces {'that would be ' if dry_run else ''}erased: {len(report.erased):,}.")
    if report.held:
        print(f"Kept under a legal hold: {len(report.held):,}. See `lextrace hold list`.")
    if report.still_holding_its_words:
        print(
            "These other traces still hold some of the same words. Erase each with --trace if it "
            "should go too:",
            *report.still_holding_its_words,
            sep="\n  ",
        )
    if report.later_turns:
        print(
            "These later turns of the same conversations were kept. They name nobody and replay "
            "nothing of this client's, so they may be another visitor's. To erase them too:",
            *(f"lextrace erase --trace {trace_id}" for trace_id in report.later_turns),
            sep="\n  ",
        )
