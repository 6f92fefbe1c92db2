"""Boils an analysed trace down to the plain values that the store's index is fed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_collectors.store import PERIOD_NS, Result, Summary
from lextrace_collectors.store.index.activity import LATENCIES, LATENCY_BOUNDS_MS, Tally
from lextrace_collectors.store.index.summary import LATEST_NS, mask

MOST = 1 << 40
MOST_SEARCHED_CHARACTERS = 1_000_000


def result_of(trace: Trace, found: Sequence[Finding], costs: Mapping[str, float | None]) -> Result:
    """`costs` has the price of each model call, by step."""
    prices = [cost for cost in costs.values() if cost is not None]
    summary = summarise(trace, found, sum(prices) if prices else None)
    return Result(
        summary, list(tallies(trace, summary, found, costs)), found, _searchable(trace, found)
    )


def failure(trace_id: str, time_ns: int) -> Result:
    """Keeps a trace that could not be analysed in sight, rather than passing it in silence."""
    summary = Summary(trace_id=trace_id, start_ns=time_ns, is_ai=True, unanalysed=True)
    return Result(summary, list(tallies(None, summary, (), {})))


def bounded(count: int | None) -> int | None:
    return count and min(max(count, 0), MOST)


def summarise(trace: Trace, findings: Sequence[Finding], cost: float | None) -> Summary:
    alarms = [finding for finding in findings if finding.severity != "info"]
    errors = sum(finding.severity == "error" for finding in alarms)
    return Summary(
        trace_id=trace.id,
        name=trace.name,
        start_ns=min(max(trace.start_ns, 0), LATEST_NS),
        duration_ms=trace.duration_ms,
        span_count=trace.span_count,
        llm_calls=trace.llm_calls,
        tool_calls=trace.tool_calls,
        input_tokens=bounded(trace.input_tokens),
        output_tokens=bounded(trace.output_tokens),
        cost=cost,
        errors=errors,
        warnings=len(alarms) - errors,
        marks=sum(mask([k], [s]) for k, s in {(f.kind, f.severity) for f in findings}),
        is_ai=trace.is_ai,
        failed=trace.root is not None and trace.root.outcome == "failed",
        has_content=any(s.inputs or (s.recorded and s.recorded.watched) for s in trace.steps),
        mutated=any(finding.kind == "mutation" for finding in alarms),
        trail_lost=any(finding.breaks_trail for finding in alarms),
        service=trace.service,
        release=trace.release,
        environment=trace.environment,
        user=trace.user,
        matter=trace.matter,
        conversation=trace.conversation,
        correlation_id=trace.correlation_id,
        question=trace.question,
        answer=trace.answer,
    )


def tallies(
    trace: Trace | None,
    summary: Summary,
    findings: Sequence[Finding],
    costs: Mapping[str, float | None],
) -> Iterator[Tally]:
    """What one trace adds to the sums."""
    period, service = summary.start_ns // PERIOD_NS, summary.service
    same = ("llm_calls", "tool_calls", "input_tokens", "output_tokens", "failed", "unanalysed")
    same_too = ("has_content", "mutated", "trail_lost", "duration_ms", "cost")
    amounts = {
        "traces": 1,
        "spans": summary.span_count,
        "with_errors": summary.errors > 0,
        "with_alarms": summary.errors + summary.warnings > 0,
        "dropped_spans": trace and bounded(trace.dropped_spans),
        LATENCIES[bisect_left(LATENCY_BOUNDS_MS, summary.duration_ms)]: 1,
        **{name: getattr(summary, name) for name in (*same, *same_too)},
    }
    yield "trace_activity", (period, "ai" if summary.is_ai else "other", service), amounts
    if trace is None:
        return
    for step in trace.steps:
        if step.is_metered or step.kind == "tool":
            tool = step.tool_call.name if step.tool_call else step.name
            kind, name = ("llm", step.undated_model or "") if step.is_metered else ("tool", tool)
            amounts = {
                "calls": 1,
                "failed": step.outcome == "failed",
                "input_tokens": bounded(step.input_tokens),
                "output_tokens": bounded(step.output_tokens),
                "priced": costs.get(step.id) is not None,
                "cost": costs.get(step.id),
                "duration_ms": step.duration_ms,
            }
            yield "call_activity", (period, kind, name, service, step.library), amounts
    for f in findings:
        at = trace.by_id.get(f.span_id, trace.steps[0])
        group = (f.group_id, f.rule, f.kind, f.severity, f.culprit, f.field, f.tool)
        place = (trace.release, trace.environment, service, at.undated_model, at.library)
        key = (period, *(name or "" for name in (*group, *place)))
        yield (
            "finding_activity",
            key,
            {"findings": 1, "steps": len(f.evidence.get("steps", ())) or 1},
        )


def _searchable(trace: Trace, found: Iterable[Finding] = ()) -> str:
    """A changed message counts in its new form too, though that is only ever replayed."""
    changed = (text for finding in found if isinstance(text := finding.evidence.get("after"), str))
    texts = dict.fromkeys(filter(None, [*_texts(trace), *changed]))
    return " ".join(texts)[:MOST_SEARCHED_CHARACTERS]


def _texts(trace: Trace) -> Iterator[str | None]:
    """System prompts and replayed history are left out: they would match every later trace."""
    yield from (trace.question, trace.answer, trace.name, trace.service, trace.user, trace.matter)
    for step in trace.steps:
        yield from (step.name, step.model, step.error, *step.documents)
        if step.kind in ("tool", "retriever"):
            yield from (step.input_text, step.output_text)
        for message in reversed(step.inputs):
            if message.role in ("assistant", "system"):
                break
            yield message.text
        for message in step.outputs:
            yield message.text
