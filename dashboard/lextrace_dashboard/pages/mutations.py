"""Mutations: what changed, and who changed it?"""

import streamlit as st
from markupsafe import Markup

from lextrace_collectors import diagrams
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.reports.later_readers import later_readers
from lextrace_dashboard import display
from lextrace_dashboard.pages import problems
from lextrace_dashboard.state import address, source, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import diagram, evidence, finding, safe
from lextrace_dashboard.widgets.diff import diff


def show() -> None:
    problems.show("mutations", "mutation", _case)


def _case(trace: Trace, found: Finding) -> None:
    pieces = found.evidence
    if "readers" not in pieces:  # A guard stopped it, so nothing changed.
        safe.show(evidence.table(pieces, trace))
        return
    before, after, readers = pieces.get("before"), pieces.get("after"), pieces["readers"]
    culprit = found.culprit or ", ".join(pieces.get("candidates", ()))
    names = dict.fromkeys(reader["agent"] or reader["name"] for reader in readers)
    role, path = pieces.get("role"), display.excerpt(pieces.get("path"))
    facts = {
        say("mutations.culprit"): display.excerpt(culprit)
        or say("mutations.outside" if found.proof == "observed" else "mutations.unknown"),
        say("evidence.role"): role and say(f"role.{role}", role),
        say("mutations.path"): say("mutations.body") if path == "content" else path,
        say("evidence.differences"): ", ".join(
            say(f"code.differences.{each}") for each in pieces.get("differences", ())
        ),
        say("card.code"): finding.place(found),
        say("evidence.readers"): display.excerpt(", ".join(names), 200),
        say("mutations.later"): _later(trace, found),
    }
    safe.show(
        safe.card(_change(before, after), safe.facts(facts)), safe.section(say("mutations.spread"))
    )
    # An agent and its model call both read it, and one mark on their box is enough.
    marked = {reader["agent"] or reader["span_id"]: reader["span_id"] for reader in readers}
    options = diagrams.ViewOptions(
        language=viewer.current().language,
        marked=dict.fromkeys(marked.values(), say("mutations.read")),
        direction="right",
    )
    graph = diagrams.agent_view(trace, [found], options)
    diagram.show(graph, lambda step: address.to("trace", id=trace.id, step=step))
    with st.container(horizontal=True):
        diagram.exports(graph, trace.id)


def _change(before: object, after: object) -> Markup:
    if not isinstance(after, str):
        return safe.tag("p", say("mutations.no_text"))
    if not isinstance(before, str):
        return safe.join([safe.tag("p", say("mutations.unlinked")), safe.text(after)])
    return diff(before, after)


def _later(trace: Trace, found: Finding) -> Markup:
    links = (
        safe.link(
            address.to("trace", id=turn.id, step=readers[0].id),
            display.excerpt(", ".join(dict.fromkeys(step.agent or step.name for step in readers))),
        )
        for turn, readers in later_readers(source.store(), trace, found)
    )
    return safe.join(links, " · ")
