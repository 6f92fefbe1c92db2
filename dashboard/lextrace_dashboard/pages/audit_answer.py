"""Audit: what is wrong with this answer, and what was not checked?"""

from datetime import date

import streamlit as st
from markupsafe import Markup

from lextrace.diagrams import to_mermaid
from lextrace.legal import read_date
from lextrace_collectors.analysis.comparisons import answer_date
from lextrace_collectors.audit import Audit, audit_of, bundles, phrases
from lextrace_collectors.audit.diagram import citation_view
from lextrace_collectors.audit.opinions import ask_second_reader
from lextrace_collectors.audit.report import report
from lextrace_collectors.errors import WordedError
from lextrace_collectors.reports.spreadsheet import findings_csv
from lextrace_dashboard import display
from lextrace_dashboard.access import view_log
from lextrace_dashboard.pages import audit_sign_off
from lextrace_dashboard.state import address, source, viewer
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import (
    citations,
    controls,
    diagram,
    downloads,
    finding,
    library,
    safe,
)

FINDINGS_A_PAGE = 4


def show() -> None:
    back = safe.link(address.to("review"), f"← {say('page.review')}")
    given = address.get("id")
    trace = source.trace(source.store().traces.resolve(given)) if given else None
    if trace is None:
        safe.show(safe.empty(say("trace.gone" if given else "trace.choose"), back))
        return
    view_log.viewed(trace.id)
    as_of = read_date(address.get("as_of") or "")
    audit = audit_of(source.store(), trace, settings().analysis, as_of)
    safe.show(back, _verdict(audit), _exchange(audit), _process(audit), _faults(audit))
    if audit.cited:
        hint = f"{say('audit.checked_for', day=audit.on)} · {say('audit.worst_first')}"
        heading = safe.section(say("audit.each"), hint)
        safe.show(heading, citations.cards(audit.cited, trace.id, audit.alarms))
        _ask_second_reader(audit)
        _pick_day(audit)
        safe.show(library.holdings())
    items = safe.tag("ul", *(safe.tag("li", say(f"unchecked.{why}")) for why in audit.unchecked))
    safe.show(safe.tag("div", safe.tag("b", say("trace.unchecked")), items, cls="lx-unchecked"))
    audit_sign_off.show(audit)
    _exports(audit)
    if audit.cited:
        _diagram(audit)


def _verdict(audit: Audit) -> Markup:
    trace, language = audit.trace, viewer.current().language
    tone, heading, body = phrases.headline(audit, language)
    signed = audit.sign_off
    facts = {
        say("fact.started"): display.moment(trace.start_ns),
        say("fact.user"): display.excerpt(trace.user, 40),
        say("fact.matter"): display.excerpt(trace.matter, 40),
        say("review.title"): audit_sign_off.summary(signed) if signed else say("review.none"),
        say("page.trace"): safe.link(address.to("trace", id=trace.id), say("audit.see_trace")),
    }
    other_day = None
    if audit.on != answer_date(trace):
        back = safe.link(address.here(as_of=None), say("audit.own_day"))
        other_day = safe.notice("info", say("audit.other_day", day=audit.on), back)
    said = safe.tag(
        "div", safe.tag("h1", heading), safe.tag("p", body), cls=f"lx-notice lx-verdict lx-{tone}"
    )
    return safe.join([said, other_day, safe.facts(facts)])


def _exchange(audit: Audit) -> Markup:
    trace, missing = audit.trace, say("trace.not_captured")
    label = say("audit.delivered" if trace.answer_delivered else "audit.model_output")
    asked = safe.card(safe.muted(say("audit.question")), safe.text(trace.question or missing))
    told = safe.card(safe.muted(label), citations.marked_text(trace.answer or missing, audit.cited))
    return safe.tag("div", safe.columns(asked, told), cls="lx-answer")


def _process(audit: Audit) -> Markup:
    checks = (
        safe.tag(
            "div",
            safe.muted(check.heading),
            safe.tag("b", check.body),
            cls=f"lx-figure lx-{check.tone}",
        )
        for check in phrases.checks(audit, viewer.current().language)
    )
    stages = (" + ".join(display.excerpt(name, 40) for name in stage[:8]) for stage in audit.path)
    return safe.join([safe.figures(*checks), safe.facts({say("audit.path"): " → ".join(stages)})])


def _faults(audit: Audit) -> Markup | None:
    """Those of citations stand with each citation."""
    faults = [found for found in audit.alarms if found.kind != "citation"]
    shown, pager = controls.paged(faults, FINDINGS_A_PAGE, "finding")
    rulings = audit.rulings
    cards = (
        finding.card(
            found,
            safe.badge(say(f"review.{ruled.body['decision']}")) if ruled else None,
            trace=audit.trace,
            opened=found.kind == "mutation",
        )
        for found in shown
        for ruled in [rulings.get(found.id)]
    )
    return safe.join([safe.section(say("audit.process")), *cards, pager]) if faults else None


def _pick_day(audit: Audit) -> None:
    """The library answers for any day. A reviewer with a key asks law.go.kr instead."""
    online = settings().law.law_key and viewer.current().may_review
    if not (online or source.library()):
        return
    with st.form("as-of", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        limits = date(1948, 7, 17), date(2200, 1, 1)
        day = st.date_input(
            say("audit.as_of"), max(audit.on, limits[0]), *limits, format="YYYY-MM-DD", width=170
        )
        asked = st.form_submit_button(say("audit.ask" if online else "library.check_for"))
        safe.show(safe.muted(say("audit.as_of_hint" if online else "library.check_for_hint")))
    if asked and day and online:
        from lextrace_collectors.audit.lookups import consult

        actor = viewer.current().name or ""
        with st.spinner(say("audit.ask")):
            consult(source.store(), audit.trace, settings().analysis, settings().law, day, actor)
    if asked and day:
        address.change(as_of=str(day))
        st.rerun()


def _ask_second_reader(audit: Audit) -> None:
    reader, who = settings().reader, viewer.current()
    if not (reader.reader_url and reader.reader_model and who.may_review):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        asked = st.button(say("reader.ask"))
        safe.show(safe.muted(say("reader.sent", model=reader.reader_model, host=reader.host)))
    if asked:
        try:
            with st.spinner(say("reader.ask")):
                ask_second_reader(source.store(), audit, reader, who.name or "")
        except WordedError as error:
            safe.show(safe.notice("error", error.reason(who.language)))
        else:
            st.rerun()


def _exports(audit: Audit) -> None:
    store, key, trace_id = source.store(), settings().signing, audit.trace.id
    language, zone = viewer.current().language, viewer.current().zone
    files = {
        "report": ("report.html", lambda: report(audit, language, zone=zone)),
        "client": (
            "client-report.html",
            lambda: report(audit, language, for_client=True, zone=zone),
        ),
        "csv": ("findings.csv", lambda: findings_csv(store, audit.findings, language, zone)),
    }
    if audit.intact:
        files["bundle"] = "bundle.zip", lambda: bundles.bundle(store, audit, key, language)
    safe.show(safe.section(say("audit.exports")))
    with st.container(horizontal=True, gap="medium"):
        for name, (suffix, make) in files.items():
            downloads.button(say(f"audit.export.{name}"), trace_id, suffix, make)


def _diagram(audit: Audit) -> None:
    graph = citation_view(audit, viewer.current().language)
    safe.show(safe.section(say("audit.diagram")))
    downloads.button("Mermaid", audit.trace.id, "citations.mmd", lambda: to_mermaid(graph))
    diagram.show(graph, str)
