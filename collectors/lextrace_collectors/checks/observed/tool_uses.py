"""Brings together what a trace knows of each tool call: asked, guarded, run and answered."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from lextrace._providers.arguments import whole_object
from lextrace.tools import SchemaError, ToolInputValidator
from lextrace.tools._keywords import cpu_limit
from lextrace_collectors.model.pseudonyms import PSEUDONYM
from lextrace_collectors.model.recorded import BrokenRule, Call, GuardEvent
from lextrace_collectors.model.trace import Step, Trace

# The CPU time that the patterns and references of all of a trace's schemas may take together.
SCHEMA_SECONDS, SCHEMA_SECONDS_A_STEP = 2.0, 0.002
OUT_OF_TIME = BrokenRule("out_of_time")
REFUSALS = ("refused", "gave_up")

# What instrumentations put in place of text that they hide or cut short.
_NOT_THE_ARGUMENTS = ("...", "…", "[truncated]", "__redacted__", "[redacted]", "<redacted>")
_ABOUT_VALUE = ("pattern", "format", "minLength", "maxLength", "maximum", "enum", "anyOf", "oneOf")


@dataclass(slots=True)
class ToolUse:
    call: Call
    model: Step | None = None
    tool: Step | None = None
    schema: Mapping[str, Any] | None = None
    guards: list[tuple[Step, GuardEvent]] = field(default_factory=list)
    order: int = 0

    @property
    def step(self) -> Step:
        return self.tool or self.model or self.guards[0][0]

    @property
    def problems(self) -> tuple[BrokenRule, ...]:
        """An argument that never reached the tool is a fault even where no schema was offered."""
        dropped = self.tool.recorded.dropped if self.tool and self.tool.recorded else ()
        return self.call.problems or tuple(BrokenRule("dropped", name) for name in dropped)

    @property
    def all_problems(self) -> tuple[BrokenRule, ...]:
        """Its own problems, or else those that a guard reported."""
        return self.problems or tuple(p for _, event in self.guards for p in _reported(event))

    def guard(self, *actions: str) -> GuardEvent | None:
        return next((event for _, event in self.guards if event.action in actions), None)


def _reported(event: GuardEvent) -> list[BrokenRule]:
    details = event.details
    if event.action == "corrected":
        return [BrokenRule("corrected", str(details.get("field", "")))]
    if event.action not in REFUSALS:
        return []
    rules = str(details.get("rules") or details.get("reason", "")).split(",")
    fields = str(details.get("fields", "")).split(",")
    return [BrokenRule(rules[min(n, len(rules) - 1)], field) for n, field in enumerate(fields)]


def tool_uses(trace: Trace) -> list[ToolUse]:
    """In the order in which they were made."""
    with cpu_limit(SCHEMA_SECONDS + SCHEMA_SECONDS_A_STEP * len(trace.steps)):
        found = [a for step in trace.steps if step.kind == "llm" for a in _asked_by(step)]
        found += _pair_with_runs(found, trace)
    found += _pair_with_guards(found, trace)
    return sorted(found, key=lambda a: ((a.model or a.step).start_ns, a.order))


def _asked_by(step: Step) -> Iterator[ToolUse]:
    if step.recorded and (step.recorded.calls or step.recorded.hops):
        calls = [
            call
            if call.validated
            else replace(call, problems=_judge(step, call.name, call.arguments or ""))
            for call in step.recorded.calls
        ]
    else:
        calls = [
            Call(call.name, call.id, slot, call.arguments, _judge(step, call.name, call.arguments))
            for message in step.outputs
            for slot, call in enumerate(message.tool_calls)
        ]
    for order, call in enumerate(calls):
        yield ToolUse(call, step, schema=step.tool_schemas.get(call.name), order=order)


def _judge(step: Step, name: str, arguments: str) -> tuple[BrokenRule, ...]:
    """An ordinary span is judged only where it clearly holds the arguments whole."""
    schema, text = step.tool_schemas.get(name), arguments.strip()
    if not schema or not text or step.truncated or text.lower().endswith(_NOT_THE_ARGUMENTS):
        return ()
    values = whole_object(text)
    if values is None:
        return _judge_broken(step, text)
    try:
        problems = ToolInputValidator(schema).problems(values)
    except SchemaError as error:
        return (OUT_OF_TIME,) if isinstance(error.__cause__, TimeoutError) else ()
    return tuple(
        BrokenRule(problem.rule, problem.field, str(problem))
        for problem in problems[:50]
        if not str(problem.got).lower().endswith(_NOT_THE_ARGUMENTS)
        and not str(problem.got).startswith(("[Scrubbed", "[credential", "[file: "))
        and not (problem.rule in _ABOUT_VALUE and PSEUDONYM.search(str(problem.got)))
    )


def _judge_broken(step: Step, text: str) -> tuple[BrokenRule, ...]:
    """A limit on attribute length cuts text too, and some senders write Python's repr."""
    lengths = (len(value) for value in step.span.attributes.values() if isinstance(value, str))
    cut_by_limit = len(text) >= 64 and len(text) >= max(lengths, default=0) - 1
    if step.kind != "llm" or cut_by_limit or not text.startswith("{") or text.startswith("{'"):
        return ()
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text) or error.msg.startswith("Unterminated")
        return (BrokenRule("truncated" if cut else "invalid_json"),)
    except (ValueError, RecursionError):
        pass
    return ()


def _pair_with_runs(asked: list[ToolUse], trace: Trace) -> Iterator[ToolUse]:
    """A run answers the call with its id, or else the oldest open call of its name."""
    by_id: dict[str, deque[ToolUse]] = defaultdict(deque)
    by_name: dict[str, deque[ToolUse]] = defaultdict(deque)
    waiting = deque(asked)
    for step in trace.steps:
        if step.kind != "tool" or step.tool_call is None:
            continue
        while waiting and waiting[0].step.start_ns <= step.start_ns:
            use = waiting.popleft()
            by_name[use.call.name].append(use)
            if use.call.id:
                by_id[use.call.id].append(use)
        ran = step.tool_call
        if same_id := by_id.get(ran.id or ""):
            same_id[-1].tool = step  # Again if the framework retries it, so the last run counts.
        elif match := _by_arguments(by_name[ran.name], step):
            match.tool = step
        else:
            schema = step.tool_schemas.get(ran.name)
            problems = () if step.recorded else _judge(step, ran.name, ran.arguments)
            call = Call(ran.name, ran.id, None, ran.arguments or None, problems)
            yield ToolUse(call, tool=step, schema=schema)


def _by_arguments(calls: deque[ToolUse], run: Step) -> ToolUse | None:
    """Among the last few open calls: one with the same arguments, else the latest reply's first."""
    assert run.tool_call is not None
    recent = [calls[-back] for back in range(min(len(calls), 32), 0, -1)]
    open_calls = [a for a in recent if a.tool is None and not (a.call.id and run.tool_call.id)]
    if len(open_calls) > 1 and (given := whole_object(run.tool_call.arguments)) is not None:
        for use in reversed(open_calls):
            if whole_object(use.call.arguments or "") == given:
                return use
    return next((a for a in open_calls if a.model is open_calls[-1].model), None)


def _pair_with_guards(known: list[ToolUse], trace: Trace) -> Iterator[ToolUse]:
    events = [
        (step, event)
        for step in trace.steps
        if step.recorded
        for event in step.recorded.guards
        if event.guard in ("stream", "tool_input") and event.action != "recovered"
    ]
    if not events:
        return
    by_id = {use.call.id: use for use in known if use.call.id}
    unclaimed: dict[str, deque[ToolUse]] = defaultdict(deque)
    for use in known:
        if use.call.problems:
            unclaimed[use.call.name].append(use)
    last: dict[tuple[str, str], ToolUse] = {}
    for step, event in sorted(events, key=lambda pair: pair[1].time_ns):
        name, id = str(event.details.get("tool", "")), event.details.get("call_id")
        owner = by_id.get(id) if isinstance(id, str) else None
        if owner is None and (before := last.get((step.id, name))):
            # One call may have several fields corrected, and then be refused.
            owner = before if before.guards[-1][1].action == "corrected" else None
        queue = unclaimed[name]
        if owner is None and event.action != "accepted":
            while queue and queue[0].guards:
                queue.popleft()
            if queue and (queue[0].model or queue[0].step).start_ns <= event.time_ns:
                owner = queue.popleft()
        is_new = owner is None
        if owner is None:
            arguments = event.details.get("arguments")
            call = Call(name, id and str(id), None, arguments and str(arguments))
            owner = ToolUse(call, order=event.time_ns)
            if call.id:
                by_id[call.id] = owner
        owner.guards.append((step, event))
        last[step.id, name] = owner
        if is_new:
            yield owner
