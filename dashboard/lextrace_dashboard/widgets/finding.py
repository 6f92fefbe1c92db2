"""A finding as a card: what happened, how it is known, the evidence and what to do."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from lextrace_collectors.model.finding import Finding, Severity
from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.state import address, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe
from lextrace_dashboard.widgets.diff import diff

MOST_ITEMS = 30


def card(
    finding: Finding, *links: safe.Content, trace: Trace | None = None, opened: bool = False
) -> Markup:
    """`links` end its first line. With `trace`, the evidence names steps in place of their ids."""
    language = viewer.current().language
    heading = safe.tag(
        "div",
        severity(finding.severity),
        safe.tag("strong", finding.title(language)),
        safe.badge(say(f"kind.{finding.kind}")),
        safe.badge(say(f"proof.{finding.proof}"), hint=say(f"card.proof.{finding.proof}")),
        safe.tag("span", safe.join(links, " · "), cls="lx-aside"),
        cls="lx-line",
    )
    advice = safe.tag("p", safe.tag("b", say("card.advice")), " ", finding.advice(language))
    return safe.tag(
        "article",
        heading,
        safe.text(finding.message(language)),
        safe.folded(say("card.details"), evidence(finding.evidence, trace), advice, opened=opened),
        cls=f"lx-card lx-finding lx-{finding.severity}",
    )


def line(finding: Finding) -> Markup:
    """A reminder of a finding whose card is elsewhere on the page."""
    title = finding.title(viewer.current().language)
    return safe.tag("p", severity(finding.severity), " ", safe.tag("b", title))


def severity(level: Severity, label: str | None = None) -> Markup:
    return safe.badge(label or say(f"severity.{level}"), level)


def counts(errors: int, warnings: int) -> Markup:
    """Badges for a trace's alarms; nothing if it has none."""
    levels: dict[Severity, int] = {"error": errors, "warning": warnings}
    return safe.join(
        (severity(level, say(f"card.{level}s", count=n)) for level, n in levels.items() if n), " "
    )


def evidence(pieces: Mapping[str, Any], trace: Trace | None = None) -> Markup:
    """`before` and `after` show as a diff. The catalogue names other keys as `evidence.<key>`."""
    rest = {key: value for key, value in pieces.items() if value not in (None, "", [], (), {})}
    change = None
    if isinstance(pieces.get("before"), str) and isinstance(pieces.get("after"), str):
        change = diff(pieces["before"], pieces["after"])
        rest = {key: value for key, value in rest.items() if key not in ("before", "after")}
    rows = [
        (say(f"evidence.{key}", key.replace("_", " ").capitalize()), _piece(value, trace))
        for key, value in rest.items()
    ]
    listed = safe.tag("div", safe.table((), rows), cls="lx-pairs") if rows else None
    if change and listed:
        listed = safe.folded(say("card.technical"), listed)
    return safe.join([change, listed])


def _piece(value: object, trace: Trace | None) -> Markup:
    items = value if isinstance(value, list | tuple) else [value]
    ids = [item.get("span_id") if isinstance(item, Mapping) else item for item in items]
    if trace and all(isinstance(one, str) and one in trace.by_id for one in ids):
        links = (_step_link(trace, trace.by_id[str(one)]) for one in ids[:MOST_ITEMS])
        return safe.join([*links, "…" if len(ids) > MOST_ITEMS else None], ", ")
    if all(isinstance(item, str | int) for item in items):
        return safe.text(", ".join(map(str, items)))
    return safe.text(display.value(value), code=isinstance(value, Mapping | list | tuple))


def _step_link(trace: Trace, step: Step) -> Markup:
    name = " › ".join(dict.fromkeys(filter(None, (step.agent, step.name))))
    href = address.to("trace", id=trace.id, step=step.id)
    return safe.link(href, display.excerpt(name, 70), cls="lx-to-step")
