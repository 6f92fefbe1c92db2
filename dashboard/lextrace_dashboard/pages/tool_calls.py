"""Tool calls: which were broken, corrected or refused, and did the retry succeed?"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from markupsafe import Markup

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import FindingFilter
from lextrace_dashboard import display
from lextrace_dashboard.pages import problems
from lextrace_dashboard.state import filters, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, safe
from lextrace_dashboard.widgets.evidence import reason

DELTAS_A_PAGE = 30
MOST_SLOTS = 6
MOST_ROWS = 8
LATEST = 500
RETRY_TONES: dict[str, safe.Tone] = {"succeeded": "good", "failed": "error", "different": "warning"}


def show() -> None:
    problems.show("tool_calls", "tool_call", _case)
    _worst()


def _case(trace: Trace, found: Finding) -> None:
    evidence = found.evidence
    ran = evidence.get("tool_step") and not found.rule.endswith("refused")
    given = "sent" if evidence.get("sent") else "received"
    sides = (
        _side("evidence.arguments", evidence.get("arguments")),
        _side(f"evidence.{given}", evidence.get(given))
        if ran
        else safe.card(safe.muted(say("tool_calls.not_run"))),
    )
    rules = [
        [display.excerpt(p["field"]) or say("tool_calls.whole"), _why(p)]
        for p in evidence.get("problems", ())
    ]
    corrections = [
        [display.excerpt(display.value(change[key])) for key in ("field", "before", "after")]
        for change in evidence.get("corrections", ())
    ]
    retry = evidence.get("retry")
    tone: safe.Tone = RETRY_TONES.get(retry or "", "plain")
    told = safe.card(
        safe.tag(
            "div",
            safe.muted(say("tool_calls.told")),
            safe.badge(say(f"tool_calls.retry.{retry or 'none'}"), tone),
            cls="lx-line",
        ),
        safe.text(evidence.get("message") or display.UNKNOWN),
    )
    safe.show(
        safe.columns(*sides),
        safe.table([say(f"tool_calls.{name}") for name in ("argument", "why")], rules)
        if rules
        else None,
        safe.table(
            [say("tool_calls.corrections"), say("diff.before"), say("diff.after")], corrections
        )
        if corrections
        else None,
        told,
        _replay(trace, found),
    )


def _why(problem: Mapping[str, Any]) -> Markup:
    exact = safe.folded(say("tool_calls.exact"), safe.text(problem["message"], code=True))
    return safe.join([reason(problem), exact if problem["message"] else None])


def _side(key: str, text: str | None) -> Markup:
    return safe.card(safe.muted(say(key)), safe.text(text or say("trace.not_captured"), code=True))


def _replay(trace: Trace, found: Finding) -> Markup | None:
    """Every slot of the reply in a column of its own, with each new piece marked."""
    model = trace.by_id.get(found.evidence.get("model_step") or "")
    deltas = [(chunk, delta) for chunk in (model.chunks if model else ()) for delta in chunk.deltas]
    if not model or not deltas:
        return None
    own = found.evidence.get("slot")
    slots = list(dict.fromkeys(delta.slot for _, delta in deltas))
    slots = slots[:MOST_SLOTS] if own in slots[:MOST_SLOTS] else [*slots[: MOST_SLOTS - 1], own]
    so_far, steps = dict.fromkeys(slots, ""), []
    for chunk, delta in deltas:
        if delta.slot in so_far:
            steps.append((chunk, delta, so_far[delta.slot]))
            so_far[delta.slot] = (so_far[delta.slot] + delta.arguments)[-61:]
    shown, pager = controls.paged(steps, DELTAS_A_PAGE, "delta")
    rows = []
    for chunk, delta, earlier in shown:
        lead = f"…{earlier[-60:]}" if len(earlier) > 60 else earlier
        name = safe.badge(display.excerpt(delta.name, 40), "info") if delta.name else None
        piece = safe.tag(
            "span", lead, safe.tag("mark", delta.arguments[:200]), cls="lx-text lx-code"
        )
        cells = (safe.join([name, piece], " ") if slot == delta.slot else None for slot in slots)
        rows.append([chunk.index, display.duration((chunk.time_ns - model.start_ns) / 1e6), *cells])
    headings = [
        say("tool_calls.this_slot" if slot == own else "tool_calls.slot", slot=slot)
        for slot in slots
    ]
    table = safe.table([say("stream.index"), "", *headings], rows, numeric=(1,))
    return safe.join(
        [safe.section(say("tool_calls.replay")), safe.tag("div", table, cls="lx-replay"), pager]
    )


def _worst() -> None:
    store, scope = source.store(), filters.current()
    activity = store.activity.within(scope)
    alarms: Counter[str] = Counter()
    stopped: Counter[str] = Counter()
    for row in activity.findings("tool", "severity", kind="tool_call"):
        (stopped if row["severity"] == "info" else alarms)[row["tool"]] += row["findings"]
    if not (alarms or stopped):
        return
    runs = {row["name"]: row["calls"] for row in activity.calls("name", kind="tool")}
    tools = [
        [
            display.excerpt(tool, 60),
            *map(display.count, (alarms[tool], stopped[tool], runs.get(tool, 0))),
        ]
        for tool in sorted(alarms + stopped, key=lambda t: (-alarms[t], -stopped[t]))[:MOST_ROWS]
    ]
    latest = store.findings.find(FindingFilter(kind="tool_call", **asdict(scope)), limit=LATEST)
    fields = Counter(
        (found.tool, problem["field"] or reason(problem))
        for found in latest
        for problem in found.evidence.get("problems", ())
    )
    arguments = [
        [*map(display.excerpt, named), display.count(count)]
        for named, count in fields.most_common(MOST_ROWS)
    ]
    tool_headings = [say(f"tool_calls.{name}") for name in ("tool", "alarms", "stopped", "runs")]
    field_headings = [say("tool_calls.tool"), say("tool_calls.argument"), say("overview.times")]
    among = say("tool_calls.among", count=len(latest))
    safe.show(
        safe.columns(
            safe.join(
                [safe.section(say("tool_calls.worst")), safe.table(tool_headings, tools, (1, 2, 3))]
            ),
            safe.join(
                [
                    safe.section(say("tool_calls.worst_fields"), among),
                    safe.table(field_headings, arguments, (2,)),
                ]
            ),
        )
    )
