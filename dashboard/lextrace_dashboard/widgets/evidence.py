"""A finding's evidence as a table, with its keys and codes in the viewer's language."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.state import address
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import safe
from lextrace_dashboard.widgets.diff import diff

MOST_ITEMS = 30
# Evidence whose value is a code, and the part of the catalogue that words such codes.
_CODES = {
    "field": "field",
    "lost_at": "hop",
    "retry": "tool_calls.retry",
    "role": "role",
    "status": "status",
}


def table(pieces: Mapping[str, Any], trace: Trace | None = None) -> Markup:
    """`before` and `after` show as a diff. The catalogue names other keys as `evidence.<key>`."""
    rest = {key: value for key, value in pieces.items() if value not in (None, "", [], (), {})}
    if changed := change(pieces):
        rest = {key: value for key, value in rest.items() if key not in ("before", "after")}
    rows = [
        (say(f"evidence.{key}", key.replace("_", " ").capitalize()), _piece(key, value, trace))
        for key, value in rest.items()
    ]
    listed = safe.tag("div", safe.table((), rows), cls="lx-pairs") if rows else None
    if changed and listed:
        listed = safe.folded(say("card.technical"), listed)
    return safe.join([changed, listed])


def change(pieces: Mapping[str, Any]) -> Markup | None:
    before, after = pieces.get("before"), pieces.get("after")
    return diff(before, after) if isinstance(before, str) and isinstance(after, str) else None


def reason(problem: Mapping[str, Any]) -> str:
    """Why a tool call broke a rule. The validator's own sentence is for the model, in English."""
    other = say("tool_calls.broken.other", rule=display.excerpt(problem["rule"], 40))
    return say(f"tool_calls.broken.{problem['rule']}", other)


def _piece(key: str, value: Any, trace: Trace | None) -> safe.Content:
    items = value if isinstance(value, list | tuple) else [value]
    if key == "problems":
        return _lines([(problem["field"], reason(problem)) for problem in items])
    if key == "hops":
        journey = [(hop, say("stream.absent") if v is None else v) for hop, v in value.items()]
        return _lines([(say(f"hop.{hop}", hop), display.value(v)) for hop, v in journey])
    ids = [item.get("span_id") if isinstance(item, Mapping) else item for item in items]
    if trace and all(isinstance(one, str) and one in trace.by_id for one in ids):
        links = (_step_link(trace, trace.by_id[str(one)]) for one in ids[:MOST_ITEMS])
        return safe.join([*links, "…" if len(ids) > MOST_ITEMS else None], ", ")
    if all(isinstance(item, str | int) for item in items):
        codes = _CODES.get(key, f"code.{key}")
        return safe.text(", ".join(say(f"{codes}.{item}", str(item)) for item in items))
    return safe.text(display.value(value), code=isinstance(value, Mapping | list | tuple))


def _lines(pairs: Sequence[tuple[str, str]]) -> Markup:
    return safe.text("\n".join(": ".join(filter(None, pair)) for pair in pairs))


def _step_link(trace: Trace, step: Step) -> Markup:
    name = " › ".join(dict.fromkeys(filter(None, (step.agent, step.name))))
    href = address.to("trace", id=trace.id, step=step.id, back=address.get("back"))
    return safe.link(href, display.excerpt(name, 70), cls="lx-to-step")
