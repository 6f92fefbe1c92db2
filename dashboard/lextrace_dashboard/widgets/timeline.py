"""When each step ran: a row for each, with its name and its bar. The whole row is a link."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from lextrace_collectors.model.finding import Severity
from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.state import address
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts, safe

DEEPEST_INDENT = 8
_SIGNS = {"error": "✖", "warning": "▲"}


class Row(NamedTuple):
    step: Step
    depth: int


def outline(trace: Trace, keep: Callable[[Step], bool], top: str | None = None) -> list[Row]:
    """The steps to keep below `top`, each under its parent. Chains may be thousands deep."""
    rows = []
    waiting = [Row(step, 0) for step in reversed(trace.children.get(top, ()))]
    while waiting:
        step, depth = row = waiting.pop()
        if keep(step):
            rows.append(row)
            depth += 1
        waiting += (Row(child, depth) for child in reversed(trace.children.get(step.id, ())))
    return rows


def chart(
    trace: Trace, rows: Sequence[Row], marks: Mapping[str, Severity], selected: str
) -> Markup:
    legend = (
        safe.muted(safe.tag("i", style=_colour(kind)), say(f"step.kind.{kind}"))
        for kind in dict.fromkeys(row.step.kind for row in rows)
    )
    ticks = (safe.muted(display.duration(trace.duration_ms * part)) for part in (0.5, 1))
    axis = safe.tag("span", safe.muted("0"), *ticks, cls="lx-ticks")
    return safe.tag(
        "div",
        safe.tag("div", *legend, cls="lx-line lx-legend"),
        safe.tag("div", safe.tag("span"), axis, safe.tag("span"), cls="lx-lane"),
        *(_lane(trace, row, marks.get(row.step.id), row.step.id == selected) for row in rows),
        cls="lx-card lx-timeline",
    )


def _lane(trace: Trace, row: Row, mark: Severity | None, is_selected: bool) -> Markup:
    step = row.step
    if step.outcome == "failed":
        mark = "error"
    whole_ms = max(trace.duration_ms, 1e-6)
    left = min(max((step.start_ns - trace.start_ns) / 1e6 / whole_ms, 0), 0.99)
    width = min(step.duration_ms / whole_ms, 1 - left)
    name = safe.tag(
        "span",
        safe.join([_SIGNS.get(mark or ""), display.excerpt(step.name, 100)], " "),
        cls=f"lx-name lx-{mark}" if mark in _SIGNS else "lx-name",
        style=f"padding-left:{0.7 * min(row.depth, DEEPEST_INDENT):.1f}rem",
        title=display.excerpt(step.name, 300),
    )
    bar = safe.tag("i", style=f"margin-left:{left:.2%};width:{width:.2%};{_colour(step.kind)}")
    return safe.link(
        address.here(step=step.id, message=None, attribute=None, call=None),
        name,
        safe.tag("span", bar),
        safe.muted(display.duration(step.duration_ms)),
        cls="lx-lane" + " lx-on" * is_selected,
    )


def _colour(kind: str) -> str:
    return f"background:{charts.COLOURS[kind]}"
