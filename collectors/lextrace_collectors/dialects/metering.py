"""Whose usage counts: each model call's, or an agent's total where its calls give none."""

from bisect import bisect_left, bisect_right

from msgspec.structs import replace

from lextrace_collectors.dialects.tree import Parents
from lextrace_collectors.dialects.usage import has_usage
from lextrace_collectors.model.trace import Step


def drop_repeated_totals(steps: dict[str, Step], parents: Parents) -> None:
    """Afterwards no token is on two steps."""
    agents = [step for step in steps.values() if step.kind != "llm" and has_usage(step)]
    if not agents:
        return
    calls = [step for step in steps.values() if step.kind == "llm" and has_usage(step)]
    repeats: set[str | None] = {parents[call.id] for call in calls}
    for step_id in reversed(list(parents)):
        if step_id in repeats:
            repeats.add(parents[step_id])
    # Another instrumentation may record an agent's calls beside it, not beneath it.
    beside = sorted((call.start_ns + call.end_ns) // 2 for call in calls if not call.agent)
    counted_above: set[str | None] = set()
    for step_id, parent_id in parents.items():
        step = steps[step_id]
        if parent_id in counted_above:
            counted_above.add(step_id)
        if step.kind == "llm" or not has_usage(step):
            continue
        recorded_beside = bisect_left(beside, step.start_ns) < bisect_right(beside, step.end_ns)
        if (
            step.kind != "agent"
            or recorded_beside
            or step_id in repeats
            or step_id in counted_above
        ):
            steps[step_id] = without_usage(step)
        else:
            counted_above.add(step_id)


def without_usage(step: Step) -> Step:
    return replace(step, input_tokens=None, output_tokens=None, usage=None)
