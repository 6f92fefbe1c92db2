"""Check a text: are the citations of this draft or file sound?"""

import unicodedata

import streamlit as st

from lextrace.legal import stray_quotations, verify
from lextrace_collectors.audit import phrases
from lextrace_collectors.audit.documents import LARGEST_FILE, Document, read_document
from lextrace_collectors.audit.model import gather
from lextrace_collectors.errors import WordedError
from lextrace_dashboard.state import source, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import citations, safe


def show() -> None:
    with st.form("text", border=False):
        pasted = st.text_area(say("review.paste"), height=170, key="lx-draft-text")
        file = st.file_uploader(say("document.upload"), max_upload_size=LARGEST_FILE >> 20)
        is_sent = st.form_submit_button(say("review.check"), type="primary")
    # What was checked is kept in this session's memory, for when Back leads here again.
    try:
        if is_sent:
            st.session_state.pop("checked", None)
            document = read_document(file.getvalue(), file.name) if file else Document(pasted)
            st.session_state["checked"] = document, file.name if file else None
    except WordedError as error:
        safe.show(safe.notice("error", error.reason(viewer.current().language)))
        return
    (text, scanned), name = st.session_state.get("checked", (Document(""), None))
    safe.show(safe.muted(say("review.checked_file", name=name)) if name else None)
    if len(text) > citations.LONGEST_TEXT:
        safe.show(safe.notice("warning", say("review.too_long", count=citations.LONGEST_TEXT)))
    elif text.strip():
        _result(unicodedata.normalize("NFC", text), scanned)


def _result(text: str, scanned: tuple[int, ...]) -> None:
    verdicts = verify(text, source.library())
    cited, pages = gather(verdicts), ", ".join(map(str, scanned))
    stray = stray_quotations(text, [verdict.citation for verdict in verdicts])
    unread = [
        *[say("document.scanned_pages", pages=pages, count=len(scanned))] * bool(scanned),
        *[say("document.stray", count=len(stray))] * bool(stray),
    ]
    tone, heading, body = phrases.count_of(cited, viewer.current().language)
    safe.show(
        safe.notice("plain" if unread and tone == "good" else tone, heading, body),
        *(safe.notice("warning", line) for line in unread),
        safe.card(citations.marked_text(text, cited)),
        citations.cards(cited),
    )
