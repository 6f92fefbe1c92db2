"""Overview: is anything wrong now?"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from markupsafe import Markup

from lextrace_collectors.reports import integrity, triage
from lextrace_collectors.reports.gaps import find_gaps
from lextrace_collectors.store import FindingFilter, TraceFilter
from lextrace_collectors.store.index.activity import latency_ms
from lextrace_dashboard import display
from lextrace_dashboard.pages import overview_charts, problems
from lextrace_dashboard.state import address, period, source
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, finding, safe, trace_list

Sums = Mapping[str, Any]
MOST_ROWS = 5


def show() -> None:
    controls.refresh_when_changed(source.revision)
    store, when = source.store(), period.current()
    span = asdict(when)
    (sums,) = store.activity.traces(sort="ai", **span)
    safe.show(safe.title(say("page.overview"), say("overview.subtitle")), _tour())
    incomplete, received = _reception(when)
    if not sums["traces"]:
        safe.show(incomplete, _nothing(when), received)
        return
    models = store.activity.calls("name", kind="llm", **span)
    safe.show(
        _verdict(sums, when),
        incomplete,
        _figures(sums, models),
        _problems(triage.problems(store, FindingFilter(severity="warning", **span), limit=50)),
        _integrity(integrity.measure(store, **span)),
    )
    latest = store.traces.find(TraceFilter(ai_only=True, **span), limit=MOST_ROWS)
    overview_charts.show(when)
    safe.show(
        safe.section(say("overview.latest"), safe.link(address.to("traces"), say("overview.all"))),
        trace_list.table(latest),
        _models(models),
        received,
    )


def _tour() -> Markup | None:
    stops = [
        safe.link(
            address.to("audit" if rule == "deleted" else "trace", id=trace_id),
            safe.tag("b", say(f"tour.{rule}.title"), " →"),
            safe.tag("div", say(f"tour.{rule}.body"), cls="lx-muted"),
            cls="lx-card lx-tour",
        )
        for rule, trace_id in settings().tour
    ]
    return (
        safe.join([safe.section(say("tour.title"), say("tour.hint")), safe.columns(*stops)])
        if stops
        else None
    )


def _nothing(when: period.Period) -> Markup:
    if when.since_ns is not None:
        widen = safe.link(address.here(range=None), say("traces.show_all_time"))
        return safe.empty(say("overview.none_in_range"), widen)
    hidden = safe.link(address.to("traces", all=1), say("traces.show_hidden"))
    return safe.empty(say("overview.no_ai"), hidden)


def _verdict(sums: Sums, when: period.Period) -> Markup:
    total, alarms = sums["traces"], sums["with_alarms"]
    lines: list[safe.Content] = []
    if when.since_ns is None:  # Old trouble must not read as today's, nor hide it.
        since_ns = time.time_ns() - 24 * period.HOUR_NS
        (today,) = source.store().activity.traces(sort="ai", since_ns=since_ns)
        key = "overview.today" if today["traces"] else "overview.none_today"
        lines.append(say(key, count=today["with_alarms"], total=today["traces"]))
    if blind := total - sums["has_content"]:
        lines.append(say("overview.blind", count=blind))
    if sums["unanalysed"]:
        lines.append(say("overview.unanalysed", count=sums["unanalysed"]))
    if not alarms:
        return safe.notice("good", say("overview.clean", count=total), safe.join(lines, " "))
    lines.append(safe.link(address.to("traces", severity="warning"), say("overview.review")))
    heading = say("overview.alarms", count=alarms, total=total)
    return safe.notice(
        "error" if sums["with_errors"] else "warning", heading, safe.join(lines, " ")
    )


def _figures(sums: Sums, models: Sequence[Sums]) -> Markup:
    priced = sum(model["priced"] for model in models)
    unpriced = sum(model["calls"] for model in models) - priced
    sent, written = sums["input_tokens"], sums["output_tokens"]
    return safe.figures(
        safe.figure(
            say("page.traces"),
            display.count(sums["traces"]),
            say("overview.failed", count=sums["failed"]),
        ),
        safe.figure(
            say("overview.with_alarms"),
            display.share(sums["with_alarms"], sums["traces"]),
            say("overview.with_errors", count=sums["with_errors"]),
        ),
        safe.figure(
            say("overview.mean"),
            display.duration(sums["duration_ms"] / sums["traces"]),
            say("overview.slow", duration=display.duration(latency_ms(sums, 0.95))),
        ),
        safe.figure(
            say("fact.tokens"),
            display.count(sent + written),
            say("fact.in_and_out", sent=display.count(sent), written=display.count(written)),
        ),
        safe.figure(
            say("fact.cost"),
            display.money(sums["cost"] if priced else None),
            say("overview.unpriced", count=unpriced) if unpriced else say("overview.list_prices"),
        ),
    )


def _problems(found: Sequence[triage.Problem]) -> Markup | None:
    if not (groups := [problem.group for problem in found if problem.is_open][:MOST_ROWS]):
        return None
    rows = []
    for group in groups:
        href = address.to(problems.PAGE_OF[group.kind], group=group.id)
        rows.append(
            [
                finding.severity(group.severity),
                safe.link(href, say(f"rule.{group.rule}.title"), cls="lx-row"),
                problems.where(group),
                display.count(group.count),
                display.ago(group.last_ns),
            ]
        )
    headings = ["", *(say(f"overview.{name}") for name in ("problem", "where", "times", "last"))]
    heading = safe.section(say("overview.problems"), say("overview.problems_hint"))
    return safe.join([heading, safe.table(headings, rows, numeric=(3, 4))])


def _integrity(result: integrity.Integrity) -> Markup:
    def rate(name: str, hits: int, total: int, bounds: tuple[float, float]) -> Markup:
        low, high, share = (f"{value * 100:.3g}%" for value in (*bounds, hits / max(total, 1)))
        hint = say("integrity.rate", rate=share, low=low, high=high) if total else None
        return safe.figure(say(f"integrity.{name}"), display.count(hits), hint)

    tones: dict[str, safe.Tone] = {"holds": "good", "fails": "error"}
    tiles = safe.figures(
        safe.figure(
            say("integrity.verdict"),
            say(f"integrity.{result.verdict}"),
            None,
            tones.get(result.verdict, "plain"),
        ),
        rate("mutated", result.mutated_inputs, result.judged, result.mutation_bounds),
        rate("lost", result.trace_ids_lost, result.traces, result.loss_bounds),
        safe.figure(
            say("integrity.judged"),
            display.count(result.judged),
            say("integrity.judged_hint", total=result.traces),
        ),
    )
    return safe.join([safe.section(say("integrity.title"), say("integrity.test")), tiles])


def _models(models: Sequence[Sums]) -> Markup | None:
    names = ("model", "llm_calls", "input_tokens", "output_tokens", "mean_duration", "cost")
    rows = [
        [
            display.excerpt(model["name"], 60) or say("overview.unknown_model"),
            *(display.count(model[name]) for name in ("calls", "input_tokens", "output_tokens")),
            display.duration(model["duration_ms"] / model["calls"]),
            display.money(model["cost"]) if model["priced"] else say("overview.no_price"),
        ]
        for model in sorted(models, key=lambda model: (-model["cost"], -model["calls"]))[:20]
    ]
    table = safe.table([say(f"fact.{name}") for name in names], rows, numeric=range(1, 6))
    return safe.join([safe.section(say("overview.models")), table]) if rows else None


def _reception(when: period.Period) -> tuple[Markup | None, Markup]:
    """A warning for the top of the page, if one is due, and the details for its foot."""
    store, now = source.store(), time.time_ns()
    (sums,) = store.activity.traces(**asdict(when))
    gaps = find_gaps(store, when.since_ns, min(when.until_ns or now, now))
    last_ns = store.reception.last_ns()
    dropped = sums["dropped_spans"]
    tiles = safe.figures(
        safe.figure(say("reception.newest"), display.ago(last_ns) if last_ns else None),
        safe.figure(say("reception.waiting"), display.count(store.queue.backlog())),
        safe.figure(say("reception.gaps"), len(gaps), tone="warning" if gaps else "plain"),
        safe.figure(
            say("reception.dropped"), display.count(dropped), tone="warning" if dropped else "plain"
        ),
    )
    rows = [
        [
            display.excerpt(gap.service, 60),
            display.moment(gap.start_ns)[:-3],
            display.moment(gap.end_ns)[:-3] if gap.end_ns else say("reception.ongoing"),
        ]
        for gap in gaps[:10]
    ]
    headings = [say("fact.service"), say("reception.silent_from"), say("reception.silent_until")]
    heading = safe.section(say("reception.title"), say("reception.hint"))
    trouble = say("reception.trouble_body", gaps=len(gaps), dropped=dropped)
    warning = safe.notice("warning", say("reception.trouble"), trouble) if gaps or dropped else None
    return warning, safe.join([heading, tiles, safe.table(headings, rows) if rows else None])
