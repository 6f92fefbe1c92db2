"""The part of an audit where a reviewer signs off, and the history of what was decided."""

from markupsafe import Markup

from lextrace_collectors.audit import Audit, phrases, reviews
from lextrace_dashboard import display
from lextrace_dashboard.state import viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import review_forms, safe


def show(audit: Audit, onward: safe.Content) -> None:
    changed = _differences(audit)
    safe.show(safe.section(say("review.title")), changed, _history(audit))
    if viewer.current().may_review:
        review_forms.sign_off(audit, settled=audit.sign_off is not None and changed is None)
    else:
        safe.show(safe.muted(say("review.only_reviewers")))
    safe.show(onward)


def _history(audit: Audit) -> Markup | None:
    language = viewer.current().language
    lines = [
        safe.tag(
            "li",
            safe.tag("b", phrases.decision(review, audit, language)),
            " ",
            safe.muted(
                display.excerpt(review.actor, 60), " · ", display.moment(review.created_ns)[:-3]
            ),
            safe.text(review.body["note"]),
        )
        for review in reversed(audit.reviews)
    ]
    return safe.tag("ul", *lines, cls="lx-card lx-history") if lines else None


def _differences(audit: Audit) -> Markup | None:
    rows = list(reviews.differences(audit, viewer.current().language))
    table = safe.table(["", say("review.then"), say("review.now")], rows)
    return safe.notice("warning", say("review.since"), table) if rows else None
