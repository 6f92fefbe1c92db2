"""A tool that ran, or was asked to, with broken or invalid input."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from lextrace._providers.arguments import whole_object
from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.observed.retries import Retries
from lextrace_collectors.checks.observed.tool_uses import OUT_OF_TIME, REFUSALS, ToolUse, tool_uses
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.recorded import BrokenRule
from lextrace_collectors.model.trace import Trace

RAN_BROKEN = Rule("tool_ran_on_broken_input", "tool_call", "error", "observed")
RAN_INVALID = Rule("tool_ran_on_invalid_input", "tool_call", "error", "observed")
ASKED = Rule("tool_call_invalid", "tool_call", "warning", "observed")
REFUSED = Rule("tool_call_refused", "tool_call", "info", "observed")
CORRECTED = Rule("tool_call_corrected", "tool_call", "info", "observed")
NOT_CHECKED = Rule("tool_call_not_checked", "tool_call", "info", "observed")

MOST_DELTAS = 2000
_BROKEN = frozenset(
    (
        "truncated",
        "invalid_json",
        "conflicting_arguments",
        "unclear_owner",
        "contradicted",
        "missing_name",
        "misassembled",
    )
)


def faulty_tool_calls(trace: Trace, context: Context) -> Iterator[Finding]:
    if not trace.is_ai:
        return
    made = tool_uses(trace)
    unjudged = [use for use in made if OUT_OF_TIME in use.call.problems]
    for use in unjudged:
        use.call = replace(use.call, problems=())
    if unjudged:
        first = unjudged[0]
        yield NOT_CHECKED.found(
            trace, first.step, "schema time", tool=first.call.name, count=len(unjudged)
        )
    retries = Retries(trace, made, lambda use: _rule(use) not in (None, CORRECTED))
    repeats: Counter[str] = Counter()
    for place, use in enumerate(made):
        if rule := _rule(use):
            call, origin = use.call, use.model or use.step
            subject = f"call:{call.id or f'{origin.id}:{call.name}:{call.slot}'}"
            repeats[subject] += 1  # Some servers give every call the same id.
            problems = use.all_problems
            yield rule.found(
                trace,
                use.step,
                subject if repeats[subject] == 1 else f"{subject}#{repeats[subject]}",
                evidence=_evidence(use, problems) | _sequel(use, place, retries),
                tool=call.name or "?",
                fields=", ".join(dict.fromkeys(p.field for p in problems if p.field)) or "-",
            )


def _rule(use: ToolUse) -> Rule | None:
    problems, tool = use.problems, use.tool
    broken = any(problem.rule in _BROKEN for problem in problems)
    ran = tool is not None and tool.outcome == "ok"
    if refusal := use.guard(*REFUSALS):
        # A guard inside the tool's function refuses by returning; one on the stream only advises.
        ignored = refusal.guard == "stream" and ran and broken
        return RAN_BROKEN if ignored else REFUSED
    if use.guard("corrected") and not broken:
        return CORRECTED
    if not problems or (ran and _only_converted(use)):
        return None
    if ran:
        return RAN_BROKEN if broken else RAN_INVALID
    # A call that was cancelled or failed leaves a stump, which nobody was asked to run.
    stump = tool is None and use.model is not None and use.model.outcome != "ok"
    return None if stump else ASKED


def _only_converted(use: ToolUse) -> bool:
    """The model wrote "750", and the tool is known to have got 750."""
    received = use.tool.recorded.received if use.tool and use.tool.recorded else None
    asked, got = whole_object(use.call.arguments or ""), whole_object(received or "")
    return bool(asked and got) and all(
        p.rule == "type"
        and isinstance(number := (got or {}).get(p.field), int | float)
        and (asked or {}).get(p.field) == str(number)
        for p in use.problems
    )


def _evidence(use: ToolUse, problems: tuple[BrokenRule, ...]) -> dict[str, Any]:
    call, model, tool = use.call, use.model, use.tool
    deltas = [
        {"chunk": chunk.index, "slot": d.slot, "arguments": d.arguments, "name": d.name, "id": d.id}
        for chunk in (model.chunks if model else ())
        for d in chunk.deltas
        if d.slot == call.slot
    ]
    return {
        "call_id": call.id,
        "slot": call.slot,
        "model_step": model and model.id,
        "tool_step": tool and tool.id,
        "arguments": call.arguments,
        **_as_given(use),
        "schema": use.schema and dict(use.schema),
        "verdict": model.recorded.verdict if model and model.recorded else None,
        "problems": to_builtins(list(problems)),
        "deltas": deltas[:MOST_DELTAS],
        "corrections": [
            {key: event.details.get(key) for key in ("field", "before", "after", "correction")}
            for _, event in use.guards
            if event.action == "corrected"
        ],
    }


def _sequel(use: ToolUse, place: int, retries: Retries) -> dict[str, str | None]:
    """What the model was told, and how its next try went."""
    refusal, tool = use.guard(*REFUSALS), use.tool
    told = retries.result_of(use) or (refusal and refusal.details.get("message"))
    went_through = not refusal and (use.guard("corrected") or (tool and tool.outcome == "ok"))
    retry = retries.after(place)
    if went_through and retry == "different":
        retry = None  # The model had its result, and went on to the next thing.
    return {"message": str(told)[:4000] if told else None, "retry": retry}


def _as_given(use: ToolUse) -> dict[str, str | None]:
    """A tool that runs elsewhere, as an MCP server's does, may drop or convert what it is sent.

    So arguments count as received only where the recorder saw them come out of a parser.
    """
    if (tool := use.tool) is None:
        return {"received": None}
    seen = tool.recorded.received if tool.recorded else None
    if seen and whole_object(seen) != whole_object(use.call.arguments or ""):
        return {"received": seen}
    return {"received": None, "sent": seen or tool.input_text}
