"""A finding as a card: what happened, how it is known, the evidence and what to do."""

from markupsafe import Markup

from lextrace_collectors.model.finding import Finding, Severity
from lextrace_collectors.model.trace import Trace
from lextrace_dashboard.state import viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import evidence, safe


def card(
    finding: Finding, *links: safe.Content, trace: Trace | None = None, opened: bool = False
) -> Markup:
    """`links` end its first line. With `trace`, the evidence names steps in place of their ids."""
    language = viewer.current().language
    shown = evidence.table(finding.evidence, trace)
    return safe.tag(
        "article",
        _heading(finding, "div", *links),
        safe.text(finding.message(language)),
        safe.folded(say("card.details"), shown, _code(finding), advice(finding), opened=opened),
        cls=f"lx-card lx-finding lx-{finding.severity}",
    )


def row(finding: Finding, *links: safe.Content, trace: Trace) -> Markup:
    """A card folded to its first line."""
    return safe.tag(
        "details",
        _heading(finding, "summary", *links),
        safe.text(finding.message(viewer.current().language)),
        evidence.table(finding.evidence, trace),
        _code(finding),
        advice(finding),
        cls=f"lx-card lx-finding lx-{finding.severity}",
    )


def advice(finding: Finding) -> Markup:
    words = finding.advice(viewer.current().language)
    return safe.tag("p", safe.tag("b", say("card.advice")), " ", words)


def place(finding: Finding) -> str | None:
    """As in `app/intake.py:27 (normalise)`, which editors and terminals can open."""
    if (code := finding.code) is None:
        return None
    line = f"{code.file}:{code.line}" if code.line else code.file
    return f"{line} ({code.function})" if code.function else line


def _code(finding: Finding) -> Markup | None:
    if (where := place(finding)) is None:
        return None
    return safe.tag("p", safe.tag("b", say("card.code")), " ", safe.tag("code", where))


def _heading(finding: Finding, element: str, *links: safe.Content) -> Markup:
    return safe.tag(
        element,
        severity(finding.severity),
        safe.tag("strong", finding.title(viewer.current().language)),
        safe.badge(say(f"kind.{finding.kind}")),
        safe.badge(say(f"proof.{finding.proof}"), hint=say(f"card.proof.{finding.proof}")),
        safe.tag("span", safe.join(links, " · "), cls="lx-aside"),
        cls="lx-line",
    )


def note(finding: Finding) -> Markup:
    """What happened, beside the step where it did. The finding's card is elsewhere on the page."""
    language = viewer.current().language
    body = safe.text(finding.message(language)), evidence.change(finding.evidence)
    return safe.notice(finding.severity, finding.title(language), *body)


def severity(level: Severity, label: str | None = None) -> Markup:
    return safe.badge(label or say(f"severity.{level}"), level)


def counts(errors: int, warnings: int) -> Markup:
    """Badges for a trace's alarms; nothing if it has none."""
    levels: dict[Severity, int] = {"error": errors, "warning": warnings}
    return safe.join(
        (severity(level, say(f"card.{level}s", count=n)) for level, n in levels.items() if n), " "
    )
