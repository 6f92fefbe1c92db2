"""One step in full: its facts, findings, content and raw attributes."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec
import streamlit as st
from markupsafe import Markup

from lextrace_collectors.analysis import prices
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Step, Trace
from lextrace_collectors.settings.prices import read_prices
from lextrace_dashboard import display
from lextrace_dashboard.state import address
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, downloads, finding, safe, step_content

MOST_FINDINGS = 4
MOST_EVENTS = 20
ATTRIBUTES_A_PAGE = 60


def show(trace: Trace, step: Step, findings: Sequence[Finding]) -> None:
    with st.container(border=True, key="lx-panel-step"):
        own = [found for found in findings if found.span_id == step.id]
        safe.show(
            _heading(step),
            _facts(trace, step),
            safe.notice("error", say("step.failed"), safe.text(step.error)) if step.error else None,
            *map(finding.note, own[:MOST_FINDINGS]),
        )
        parts = {name: say(f"step.{name}") for name in ("content", "raw")}
        if controls.tabs("part", parts, small=True) == "raw":
            safe.show(_raw(step))
        else:
            safe.show(step_content.content(trace, step, link))
        downloads.button(
            say("step.download"),
            trace.id,
            f"{step.id}.json",
            lambda: msgspec.json.format(msgspec.json.encode(step.span)),
        )


def link(step: Step, label: safe.Content = None) -> Markup:
    return safe.link(href(step.id), label or display.excerpt(step.name, 60), cls="lx-to-step")


def href(step_id: str) -> str:
    """This trace's address with a step open, in a tab that shows steps."""
    tab = "timeline" if address.get("tab") == "timeline" else None
    page = address.get("page") if tab else None
    return address.here(step=step_id, tab=tab, page=page, message=None, attribute=None, call=None)


def _heading(step: Step) -> Markup:
    outcome = safe.badge(say(f"step.{step.outcome}"), "warning") if step.outcome != "ok" else None
    name = safe.tag("h2", display.excerpt(step.name, 300))
    return safe.tag("div", name, safe.badge(say(f"step.kind.{step.kind}")), outcome, cls="lx-line")


def _facts(trace: Trace, step: Step) -> Markup:
    parent = trace.by_id.get(step.parent_id or "")
    counted = step.input_tokens is not None or step.output_tokens is not None
    tokens = {
        "sent": display.count(step.input_tokens),
        "written": display.count(step.output_tokens),
    }
    cost = prices.cost(step, read_prices(settings().analysis.prices)) if step.is_metered else None
    stream = address.here(tab="streams", step=step.id, page=None)
    values = {
        "started": f"+{display.duration((step.start_ns - trace.start_ns) / 1e6)}",
        "duration": display.duration(step.duration_ms),
        "agent": display.excerpt(step.agent) if step.agent != step.name else None,
        "within": link(parent) if parent else None,
        "model": display.excerpt(step.model),
        "effort": display.excerpt(step.reasoning_effort),
        "tokens": say("fact.in_and_out", **tokens) if counted else None,
        "cost": None if cost is None else display.money(cost),
        "finish": display.excerpt(step.finish_reason),
        "stream": safe.link(stream, say("stream.count", count=len(step.chunks)))
        if step.chunks
        else None,
    }
    return safe.facts({say(f"fact.{name}"): value for name, value in values.items()})


def _raw(step: Step) -> Markup:
    span = step.span
    identity = {
        "span_id": span.id,
        "parent_span_id": span.parent_id,
        "scope": f"{span.scope} {span.scope_version}".strip(),
        "status": span.status_message,
    }
    names, pager = controls.paged(sorted(span.attributes), ATTRIBUTES_A_PAGE, "attribute")
    events = (
        safe.folded(display.excerpt(event.name), _pairs(event.attributes))
        for event in span.events[:MOST_EVENTS]
    )
    return safe.tag(
        "div",
        pager,
        _pairs({name: span.attributes[name] for name in names}),
        safe.folded(say("step.identity"), _pairs({k: v for k, v in identity.items() if v})),
        safe.folded(say("step.resource"), _pairs(span.resource)),
        safe.section(say("step.events", count=len(span.events))) if span.events else None,
        *events,
        cls="lx-scroll",
    )


def _pairs(attributes: Mapping[str, Any]) -> Markup:
    rows = (
        (display.excerpt(name, 200), safe.text(display.value(value), code=True))
        for name, value in islice(attributes.items(), ATTRIBUTES_A_PAGE)
    )
    return safe.tag("div", safe.table((), rows), cls="lx-pairs") if attributes else Markup()
