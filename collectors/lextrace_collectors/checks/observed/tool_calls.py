"""A tool that ran, or was asked to, with broken or invalid input."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from lextrace._providers.arguments import whole_object
from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.observed.attempts import OUT_OF_TIME, Attempt, attempts
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.recorded import GuardEvent, Problem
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
_REFUSALS = ("refused", "gave_up")


def faulty_tool_calls(trace: Trace, context: Context) -> Iterator[Finding]:
    if not trace.is_ai:
        return
    made = attempts(trace)
    unjudged = [attempt for attempt in made if OUT_OF_TIME in attempt.call.problems]
    for attempt in unjudged:
        attempt.call = replace(attempt.call, problems=())
    if unjudged:
        first = unjudged[0]
        yield NOT_CHECKED.found(
            trace, first.step, "schema time", tool=first.call.name, count=len(unjudged)
        )
    sequels = _Sequels(trace, made)
    repeats: Counter[str] = Counter()
    for place, attempt in enumerate(made):
        if rule := _rule(attempt):
            call, origin = attempt.call, attempt.model or attempt.step
            subject = f"call:{call.id or f'{origin.id}:{call.name}:{call.slot}'}"
            repeats[subject] += 1  # Some servers give every call the same id.
            problems = attempt.problems or _guards_problems(attempt)
            yield rule.found(
                trace,
                attempt.step,
                subject if repeats[subject] == 1 else f"{subject}#{repeats[subject]}",
                evidence=_evidence(attempt, problems) | sequels.of(place),
                tool=call.name or "?",
                fields=", ".join(dict.fromkeys(p.field for p in problems if p.field)) or "-",
            )


def _rule(attempt: Attempt) -> Rule | None:
    problems, tool = attempt.problems, attempt.tool
    broken = any(problem.rule in _BROKEN for problem in problems)
    ran = tool is not None and tool.outcome == "ok"
    if refusal := _guard(attempt, *_REFUSALS):
        # A guard inside the tool's function refuses by returning; one on the stream only advises.
        ignored = refusal.guard == "stream" and ran and broken
        return RAN_BROKEN if ignored else REFUSED
    if _guard(attempt, "corrected") and not broken:
        return CORRECTED
    if not problems or (ran and _only_converted(attempt)):
        return None
    if ran:
        return RAN_BROKEN if broken else RAN_INVALID
    # A call that was cancelled or failed leaves a stump, which nobody was asked to run.
    stump = tool is None and attempt.model is not None and attempt.model.outcome != "ok"
    return None if stump else ASKED


def _only_converted(attempt: Attempt) -> bool:
    """The model wrote "750", and the tool is known to have got 750."""
    received = attempt.tool.recorded.received if attempt.tool and attempt.tool.recorded else None
    asked, got = whole_object(attempt.call.arguments or ""), whole_object(received or "")
    return bool(asked and got) and all(
        p.rule == "type"
        and isinstance(number := (got or {}).get(p.field), int | float)
        and (asked or {}).get(p.field) == str(number)
        for p in attempt.problems
    )


def _guard(attempt: Attempt, *actions: str) -> GuardEvent | None:
    return next((event for _, event in attempt.guards if event.action in actions), None)


def _guards_problems(attempt: Attempt) -> tuple[Problem, ...]:
    problems = []
    for _, event in attempt.guards:
        details = event.details
        if event.action == "corrected":
            problems.append(Problem("corrected", str(details.get("field", ""))))
        elif event.action in _REFUSALS:
            rules = str(details.get("rules") or details.get("reason", "")).split(",")
            fields = str(details.get("fields", "")).split(",")
            problems += [Problem(rules[min(n, len(rules) - 1)], f) for n, f in enumerate(fields)]
    return tuple(problems)


def _evidence(attempt: Attempt, problems: tuple[Problem, ...]) -> dict[str, Any]:
    call, model, tool = attempt.call, attempt.model, attempt.tool
    deltas = [
        {"chunk": chunk.index, "slot": d.slot, "arguments": d.arguments, "name": d.name, "id": d.id}
        for chunk in (model.chunks if model else ())
        for d in chunk.deltas
        if d.slot == call.slot
    ]
    received = tool and (tool.recorded.received if tool.recorded else tool.input_text)
    return {
        "call_id": call.id,
        "slot": call.slot,
        "model_step": model and model.id,
        "tool_step": tool and tool.id,
        "arguments": call.arguments,
        "received": received,
        "schema": attempt.schema and dict(attempt.schema),
        "verdict": model.recorded.verdict if model and model.recorded else None,
        "problems": to_builtins(list(problems)),
        "deltas": deltas[:MOST_DELTAS],
        "corrections": [
            {key: event.details.get(key) for key in ("field", "before", "after", "correction")}
            for _, event in attempt.guards
            if event.action == "corrected"
        ],
    }


class _Sequels:
    """What the model was told about a call, and how its next try at that tool went."""

    def __init__(self, trace: Trace, made: list[Attempt]) -> None:
        self._trace, self._made = trace, made

    def of(self, place: int) -> dict[str, str | None]:
        attempt, retry = self._made[place], self._retries[place]
        refusal, tool = _guard(attempt, *_REFUSALS), attempt.tool
        told = (
            self._results.get(attempt.call.id or "")
            or (refusal and refusal.details.get("message"))
            or (tool and (tool.output_text or tool.error))
        )
        went_through = not refusal and (_guard(attempt, "corrected") or (tool and not tool.error))
        outcome = None
        if retry is not None and not went_through:
            outcome = "succeeded" if _rule(retry) in (None, CORRECTED) else "failed"
        return {"message": str(told)[:4000] if told else None, "retry": outcome}

    @cached_property
    def _results(self) -> dict[str, str]:
        inputs = (message for step in self._trace.steps for message in step.inputs)
        return {m.tool_call_id: m.text for m in inputs if m.tool_call_id}

    @cached_property
    def _retries(self) -> list[Attempt | None]:
        """Calls in one reply are siblings, so the retry is the next of a later reply."""
        retries: list[Attempt | None] = []
        following: dict[str, tuple[Attempt, Attempt | None]] = {}
        for attempt in reversed(self._made):
            after, its_retry = following.get(attempt.call.name, (None, None))
            sibling = after is not None and after.model is not None and after.model is attempt.model
            retries.append(its_retry if sibling else after)
            following[attempt.call.name] = attempt, retries[-1]
        return retries[::-1]
