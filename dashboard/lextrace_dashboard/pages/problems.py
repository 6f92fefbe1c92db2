"""What the alert pages share: groups of findings, their triage, and one case at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict

import streamlit as st
from markupsafe import Markup

from lextrace_collectors.model.finding import Finding, Kind
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.reports import triage
from lextrace_collectors.reports.triage import Decision, Problem
from lextrace_collectors.store import FindingFilter, Group
from lextrace_dashboard import display
from lextrace_dashboard.access import view_log
from lextrace_dashboard.state import address, period, source, viewer
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, finding, safe

GROUPS_A_PAGE = 6
TREND_BARS = 14
PAGE_OF: dict[Kind, str] = {
    "mutation": "mutations",
    "metadata_loss": "metadata",
    "tool_call": "tool-calls",
    "citation": "citations",
}

ShowCase = Callable[[Trace, Finding], None]


def show(name: str, kind: Kind, show_case: ShowCase) -> None:
    controls.refresh_when_changed(source.revision)
    safe.show(safe.title(say(f"page.{name}"), say(f"{name}.subtitle")))
    found = triage.problems(source.store(), FindingFilter(kind=kind, **asdict(period.current())))
    shelves = {
        shelf: [p for p in found if _shelf(p) == shelf] for shelf in ("open", "notes", "closed")
    }
    chosen = next((p for p in found if p.group.id == address.get("group")), None)
    shelf = _shelf(chosen) if chosen else address.get("shelf") or "open"
    shelf = shelf if shelf in shelves else "open"
    tabs = (
        safe.link(
            address.to(PAGE_OF[kind], shelf=key),
            say(f"triage.tab.{key}", count=len(held)),
            cls="lx-on" * (key == shelf),
        )
        for key, held in shelves.items()
    )
    safe.show(safe.tag("nav", *tabs, cls="lx-tabs"))
    if not shelves[shelf]:
        safe.show(safe.empty(say("triage.none"), say("triage.none_hint")))
        return
    shown, pager = controls.paged(shelves[shelf], GROUPS_A_PAGE)
    chosen = chosen or shown[0]
    safe.show(_table(shown, chosen), pager)
    _heading(chosen)
    _case(chosen.group, show_case)


def where(group: Group) -> Markup:
    field = group.field and say(f"field.{group.field}", group.field)
    return safe.join((display.excerpt(n, 40) for n in (group.culprit, field, group.tool)), " · ")


def _shelf(problem: Problem) -> str:
    if not problem.is_open:
        return "closed"
    return "notes" if problem.group.severity == "info" else "open"


def _table(problems: Sequence[Problem], chosen: Problem) -> Markup:
    trends, rows = _trends([problem.group for problem in problems]), []
    for problem in problems:
        group = problem.group
        href = address.here(group=group.id, case=None)
        title = safe.link(
            href, say(f"rule.{group.rule}.title"), cls="lx-row" + " lx-on" * (problem is chosen)
        )
        state = (
            safe.badge(say(f"triage.state.{problem.state}")) if problem.state != "open" else None
        )
        places = (
            display.excerpt(", ".join(names), 40) for names in (group.releases, group.environments)
        )
        rows.append(
            [
                finding.severity(group.severity),
                safe.join([title, " ", state, safe.tag("div", where(group), cls="lx-muted")]),
                safe.muted(safe.join(places, " · ")),
                trends[group.id],
                display.count(group.count),
                display.ago(group.first_ns),
                display.ago(group.last_ns),
            ]
        )
    keys = (
        "overview.problem",
        "fact.release",
        "triage.trend",
        "overview.times",
        "triage.first",
        "overview.last",
    )
    return safe.table(["", *map(say, keys)], rows, numeric=(4, 5, 6))


def _trends(groups: Sequence[Group]) -> dict[str, Markup]:
    since_ns, until_ns = period.current().closed(min(group.first_ns for group in groups))
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    ids = [group.id for group in groups]
    for row in source.store().activity.findings(
        "group_id", "time_ns", group_id=ids, since_ns=since_ns, until_ns=until_ns
    ):
        bar = (row["time_ns"] - since_ns) * TREND_BARS // (until_ns - since_ns)
        counts[row["group_id"]][min(max(bar, 0), TREND_BARS - 1)] += row["findings"]
    return {key: safe.sparkline([counts[key][bar] for bar in range(TREND_BARS)]) for key in ids}


def _heading(problem: Problem) -> None:
    safe.show(safe.section(say(f"rule.{problem.group.rule}.title"), where(problem.group)))
    if not viewer.current().may_review:
        return
    decisions: tuple[Decision, ...] = ("resolved", "muted") if problem.is_open else ("open",)
    with st.container(horizontal=True, vertical_alignment="center"):
        for decision in decisions:
            arguments = source.store(), problem.group.id, decision, viewer.current().name or ""
            st.button(say(f"triage.do.{decision}"), on_click=triage.decide, args=arguments)
        safe.show(safe.muted(say("triage.hint")))


def _case(group: Group, show_case: ShowCase) -> None:
    number = min(max(address.number("case", 1), 1), group.count)
    wanted = FindingFilter(group_id=group.id, **asdict(period.current()))
    found = source.store().findings.find(wanted, limit=1, offset=number - 1)
    trace = source.trace(found[0].trace_id) if found else None
    if trace is None:
        safe.show(safe.empty(say("trace.gone")))
        return
    view_log.viewed(trace.id)
    (case,), language = found, viewer.current().language
    moves = [
        safe.link(address.here(group=group.id, case=to), say(key), cls="lx-button")
        for to, key in ((number - 1, "control.previous"), (number + 1, "control.next"))
        if 1 <= to <= group.count
    ]
    opens = address.to("trace", id=trace.id, step=case.span_id)
    position = safe.muted(say("triage.example", number=number, total=group.count))
    safe.show(
        safe.tag(
            "article",
            safe.tag(
                "div",
                safe.link(opens, safe.tag("b", display.excerpt(trace.question or trace.name, 70))),
                safe.muted(display.moment(trace.start_ns)),
                safe.badge(say(f"proof.{case.proof}"), hint=say(f"card.proof.{case.proof}")),
                safe.tag("span", safe.join([position, *moves], " "), cls="lx-aside"),
                cls="lx-line",
            ),
            safe.text(case.message(language)),
            safe.tag("p", safe.tag("b", say("card.advice")), " ", case.advice(language)),
            cls=f"lx-card lx-finding lx-{case.severity}",
        )
    )
    show_case(trace, case)
