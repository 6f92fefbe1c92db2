"""Upload: read trace files into the store."""

import time

import streamlit as st
from markupsafe import Markup
from streamlit.runtime.uploaded_file_manager import UploadedFile

from lextrace_collectors.ingest.importing import Imported, import_file
from lextrace_collectors.reports import uploads
from lextrace_dashboard import display
from lextrace_dashboard.state import address, source, viewer
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe

LONGEST_WAIT_SECONDS = 30
MOST_PROBLEMS = 10


def show() -> None:
    safe.show(safe.title(say("page.upload"), say("upload.subtitle")))
    if not viewer.current().may_review:
        safe.show(safe.empty(say("upload.forbidden")))
        return
    files = st.file_uploader(say("upload.label"), accept_multiple_files=True, key="lx-upload")
    safe.show(safe.muted(say("upload.formats")))
    outcomes: dict[str, Markup] = st.session_state.setdefault("uploads", {})
    for file in files:
        if file.file_id not in outcomes:
            outcomes[file.file_id] = _read(file)
        safe.show(outcomes[file.file_id])


def _read(file: UploadedFile) -> Markup:
    store, name = source.store(), display.excerpt(file.name)
    bar = st.progress(0.0, say("upload.storing"))

    def stored(fraction: float) -> None:
        bar.progress(min(fraction, 1) / 2, say("upload.storing"))

    file.seek(0)
    imported = import_file(store, file, stored, settings().redaction)
    count = len(imported.trace_ids)
    if not (count or imported.logs):
        bar.empty()
        why = _causes(imported) or say("upload.no_traces")
        return safe.notice("error", say("upload.failed", name=name), why)
    # Under live traffic the queue never empties.
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while count and (waiting := store.queue.backlog()) and time.monotonic() < deadline:
        bar.progress(1 - min(waiting / count, 1) / 2, say("upload.checking"))
        time.sleep(0.2)
    bar.empty()
    opens = None
    if count == 1 and store.traces.get(only := next(iter(imported.trace_ids))):
        opens = safe.link(address.to("trace", id=only), say("traces.open"))
    elif count:
        key = uploads.remember(store, imported.trace_ids, viewer.current().name or "")
        href = address.to("traces", upload=key, range=None, service=None)
        opens = safe.link(href, say("upload.see", count=count))
    counts = say("upload.counts", count=count, spans=imported.spans, logs=imported.logs)
    causes = _causes(imported)
    # Never green: that a file was read says nothing of the runs in it.
    return safe.notice(
        "warning" if causes else "plain",
        say("upload.partly" if causes else "upload.done", name=name),
        safe.join([counts, opens], " "),
        causes,
    )


def _causes(imported: Imported) -> Markup | None:
    """Each in plain words. The readers' own reports quote their parsers, which speak English."""
    if not imported.defects:
        return None
    said = (safe.tag("li", say(f"upload.defect.{defect}")) for defect in imported.defects)
    reports = (safe.tag("li", problem) for problem in imported.problems[:MOST_PROBLEMS])
    details = safe.folded(say("upload.cause"), safe.tag("ul", *reports, lang="en"))
    return safe.join([safe.tag("ul", *said), details])
