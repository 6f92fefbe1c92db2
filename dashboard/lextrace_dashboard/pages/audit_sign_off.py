"""The part of an audit where a reviewer signs off, and the history of what was decided."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import streamlit as st
from markupsafe import Markup

from lextrace_collectors.audit import Audit, phrases, reviews
from lextrace_collectors.errors import UserError
from lextrace_collectors.store import Record
from lextrace_dashboard import display
from lextrace_dashboard.access.sign_in import account
from lextrace_dashboard.state import source, viewer
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe

MOST_CHOICES = 500
Decide = Callable[[str, str], None]  # Takes the note and the reviewer.


def show(audit: Audit) -> None:
    safe.show(safe.section(say("review.title")), _differences(audit), _history(audit))
    if not viewer.current().may_review:
        safe.show(safe.muted(say("review.only_reviewers")))
        return
    if problem := st.session_state.pop("review-problem", None):
        safe.show(safe.notice("error", problem))
    key = f"review-note-{audit.trace.id}"
    # In a form, typing draws nothing anew: what is signed is the audit that was on the screen.
    with st.container(key="lx-review"), st.form("review", enter_to_submit=False):
        if viewer.current().name is None:
            st.session_state.setdefault("review-name", st.session_state.get("reviewer", ""))
            st.text_input(say("review.name"), key="review-name", max_chars=100, width=300)
        if audit.findings:
            _rulings(audit)
        st.text_area(say("review.note"), key=key, max_chars=reviews.LONGEST_NOTE, height=80)
        if errors := sum(found.severity == "error" for found in audit.standing):
            safe.show(safe.notice("warning", say("review.errors_stand", count=errors)))
        with st.container(horizontal=True):
            sign = partial(reviews.sign_off, source.store(), audit)
            _button("review.approve", partial(sign, "approved"), key)
            _button("review.reject", partial(sign, "rejected"), key)


def summary(signed: Record) -> Markup:
    decision, moment = say(f"review.{signed.body['decision']}"), display.moment(signed.created_ns)
    said = say("review.signed", decision=decision, name=signed.actor, moment=moment[:-3])
    return safe.badge(said, "good" if signed.body["decision"] == "approved" else "error")


def _rulings(audit: Audit) -> None:
    language, findings = viewer.current().language, {f.id: f for f in audit.findings[:MOST_CHOICES]}
    labels = {key: display.excerpt(found.message(language), 110) for key, found in findings.items()}
    choice, note_key = (f"review-{part}-{audit.trace.id}" for part in ("finding", "reason"))

    def rule(decision: Literal["confirmed", "dismissed"], note: str, actor: str) -> None:
        reviews.rule(source.store(), findings[st.session_state[choice]], decision, note, actor)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        numbered = {key: f"{at}. {label}" for at, (key, label) in enumerate(labels.items(), 1)}
        st.selectbox(
            say("review.on_finding"), numbered, format_func=numbered.__getitem__, key=choice
        )
        st.text_input(say("review.reason"), key=note_key, max_chars=reviews.LONGEST_NOTE, width=220)
        _button("review.confirm", partial(rule, "confirmed"), note_key)
        _button("review.dismiss", partial(rule, "dismissed"), note_key)


def _button(label: str, decide: Decide, note_key: str) -> None:
    st.form_submit_button(say(label), on_click=_save, args=(decide, note_key))


def _save(decide: Decide, note_key: str) -> None:
    state, looking = st.session_state, viewer.identify(*account(settings().access))
    actor = looking.name or state.get("review-name", "").strip()
    try:
        if not looking.may_review:
            raise UserError(say("review.only_reviewers"))
        if not actor:
            raise UserError(say("review.need_name"))
        decide(state[note_key], actor)
    except UserError as error:
        state["review-problem"] = str(error)
    else:
        state[note_key], state["reviewer"] = "", actor


def _history(audit: Audit) -> Markup | None:
    language = viewer.current().language
    rows = [
        [
            safe.tag("span", display.moment(review.created_ns)[:-3], cls="lx-tight"),
            display.excerpt(review.actor, 60),
            safe.tag("b", phrases.decision(review, language)),
            safe.text(review.body["note"]),
        ]
        for review in reversed(audit.reviews)
    ]
    return safe.table((), rows) if rows else None


def _differences(audit: Audit) -> Markup | None:
    rows = list(reviews.differences(audit, viewer.current().language))
    table = safe.table(["", say("review.then"), say("review.now")], rows)
    return safe.notice("warning", say("review.since"), table) if rows else None
