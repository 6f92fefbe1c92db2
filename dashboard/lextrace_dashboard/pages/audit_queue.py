"""Answer audit: the queue, answers by provision, and checks of a pasted text or a bundle."""

import secrets
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime

import streamlit as st
from markupsafe import Markup

from lextrace.legal import extract
from lextrace_collectors.audit import bundles
from lextrace_collectors.crypto import signing
from lextrace_collectors.reports.spreadsheet import findings_csv
from lextrace_collectors.store import FindingFilter
from lextrace_dashboard import display
from lextrace_dashboard.pages import audit_overtaken, audit_text
from lextrace_dashboard.state import address, filters, source, viewer
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, downloads, library, safe, trace_list

ROWS_A_PAGE = 15
SAMPLE = 5


def show() -> None:
    safe.show(safe.title(say("page.review"), say("review.subtitle")))
    tabs = {
        "queue": _queue,
        "citing": _citing,
        "overtaken": audit_overtaken.show,
        "text": audit_text.show,
        "bundle": _bundle,
    }
    tabs[controls.tabs("tab", {name: say(f"review.tab.{name}") for name in tabs})]()
    safe.show(library.holdings())


def _queue() -> None:
    store, scope = source.store(), filters.current()
    flagged = store.review_queue.flagged(scope, limit=ROWS_A_PAGE + 1, offset=_offset())
    lot = address.get("lot") or st.session_state.setdefault("lot", secrets.token_hex(4))
    drawn = store.review_queue.sample(scope, lot="".join(filter(str.isalnum, lot)), size=SAMPLE)
    again = safe.link(address.here(lot=secrets.token_hex(4)), say("review.draw"))
    safe.show(
        safe.section(say("review.flagged"), say("review.flagged_hint")),
        _answers(flagged) if flagged else safe.empty(say("review.no_flagged")),
        safe.section(say("review.sample"), again) if drawn else None,
        _answers(drawn, paged=False) if drawn else None,
    )
    language, zone = viewer.current().language, viewer.current().zone

    def sheet() -> bytes:
        return findings_csv(
            store, store.findings.find(FindingFilter(**asdict(scope))), language, zone
        )

    downloads.button(say("audit.export.csv"), "", "findings.csv", sheet)


def _citing() -> None:
    typed = controls.text("cites", say("review.provision"), "민법 제750조")
    if not typed:
        return
    folder = source.library()
    cited = extract(unicodedata.normalize("NFC", typed), folder.names if folder else None)
    if not cited:
        safe.show(safe.empty(say("review.not_a_citation")))
        return
    found = source.store().citations.citing(
        cited[0], filters.current(), limit=ROWS_A_PAGE + 1, offset=_offset()
    )
    listed = _answers(found) if found else safe.empty(say("review.none_citing"))
    safe.show(safe.section(say("review.citing", citation=cited[0].label)), listed)


def _bundle() -> None:
    if (file := st.file_uploader(say("bundle.label"), key="lx-bundle")) is None:
        return
    try:
        statement, signer = bundles.check_bundle(file)
    except signing.Unsound as error:
        safe.show(
            safe.notice("error", say("bundle.unsound"), error.reason(viewer.current().language))
        )
        return
    is_own = signer == signing.own_public_key(settings().signing)
    moment = str(statement.get("signed_at"))
    with suppress(ValueError, OverflowError):  # Whoever signed it may have written anything.
        moment = display.moment(int(datetime.fromisoformat(moment).timestamp()) * 10**9)
    signed = say("bundle.signed", id=statement["trace_id"], moment=moment)
    whose = say("bundle.own_key") if is_own else say("bundle.other_key", key=signer)
    safe.show(
        safe.notice("good" if is_own else "warning", say("bundle.sound"), f"{signed} {whose}")
    )


def _offset() -> int:
    return max(address.number("page", 1) - 1, 0) * ROWS_A_PAGE


def _answers(trace_ids: Sequence[str], *, paged: bool = True) -> Markup:
    """One more than a page holds says that another page follows."""
    known, page = source.store().traces.get_many(trace_ids), _offset() // ROWS_A_PAGE + 1
    table = trace_list.answers([known[key] for key in trace_ids[:ROWS_A_PAGE] if key in known])
    moves = [(page - 1, "previous")] * (page > 1) + [(page + 1, "next")] * (
        len(trace_ids) > ROWS_A_PAGE
    )
    links = [
        safe.link(address.here(page=to), say(f"control.{key}"), cls="lx-button")
        for to, key in moves
    ]
    return safe.join([table, safe.tag("nav", *links, cls="lx-pager") if paged and links else None])
