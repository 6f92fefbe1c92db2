"""Calls that two instrumentations both recorded, which must count once."""

from collections import Counter, defaultdict, deque

from msgspec.structs import replace

from lextrace_collectors.dialects.metering import without_usage
from lextrace_collectors.dialects.tree import Parents
from lextrace_collectors.dialects.values import fill
from lextrace_collectors.model.trace import Step

# Two records of one call start within moments of each other, so few others start between them.
_WINDOW = 64
_SHARED = (
    *("inputs", "outputs", "model", "provider", "response_id", "reasoning_effort"),
    *("finish_reason", "input_tokens", "output_tokens", "usage", "service_tier", "speed"),
    *("correlation_id", "tool_schemas", "input_text", "output_text"),
)


def merge(steps: dict[str, Step], parents: Parents) -> None:
    _merge_nested(steps, parents)
    for kind in ("llm", "tool"):
        _merge_overlapping(steps, [step for step in steps.values() if step.kind == kind])


def _merge_nested(steps: dict[str, Step], parents: Parents) -> None:
    """A call around one call is the same call; around several, it is their total."""
    nearest: dict[str | None, Step | None] = {None: None}
    inner: dict[str, list[str]] = defaultdict(list)
    for step_id, parent_id in parents.items():
        step, outer = steps[step_id], nearest[parent_id]
        nearest[step_id] = outer if step.kind == "other" else step
        if outer and outer.kind == step.kind and (step.kind == "llm" or _same_tool(outer, step)):
            inner[outer.id].append(step_id)
    for outer_id, inner_ids in reversed(inner.items()):
        outer = steps[outer_id]
        if len(inner_ids) > 1:
            steps[outer_id] = _uncounted(outer, None)
            continue
        below = steps[inner_ids[0]]
        below = steps[below.duplicate_of or below.id]
        if below.kind == "other":
            steps[outer_id] = _uncounted(outer, None)
        elif outer.kind == "tool":
            _join(steps, outer, below)
        else:
            _join(steps, below, outer)


def _merge_overlapping(steps: dict[str, Step], calls: list[Step]) -> None:
    responses = Counter(call.response_id for call in calls if call.response_id)
    if len({call.library for call in calls}) < 2 and responses.total() == len(responses):
        return
    recent: deque[tuple[Step, set[str]]] = deque(maxlen=_WINDOW)
    for call in calls:
        matches = [
            (likeness, -abs(other.end_ns - call.end_ns), at)
            for at, (other, libraries) in enumerate(recent)
            if other.end_ns > call.start_ns
            and (likeness := _likeness(other, call, call.library in libraries))
        ]
        if not matches:
            recent.append((call, {call.library}))
            continue
        other, libraries = recent[max(matches)[2]]
        libraries.add(call.library)
        _join(steps, steps[steps[other.id].duplicate_of or other.id], call)


def _likeness(one: Step, other: Step, same_library: bool) -> int:
    """How many things two overlapping steps agree on, or 0 if they are different calls."""
    if same_library:
        return int(bool(one.response_id) and _marks(one) == _marks(other))
    if one.tool_call and other.tool_call:
        ids = one.tool_call.id, other.tool_call.id
        alike = ids[0] == ids[1] if all(ids) else _gist(one.input_text) == _gist(other.input_text)
        # An MCP server's span has the tool's name and nothing more.
        bare = any(not (call.id or call.arguments) for call in (one.tool_call, other.tool_call))
        return (2 * alike or bare) * _same_tool(one, other)
    known = [a == b for a, b in zip(_marks(one), _marks(other), strict=True) if a and b]
    if sum(known) * 2 > len(known):
        return 1 + sum(known)
    return int(not known and one.parent_id == other.parent_id and one.model == other.model)


def _marks(call: Step) -> tuple[object, ...]:
    return (
        call.response_id,
        call.input_tokens,
        call.output_tokens,
        call.inputs and _gist(call.inputs[-1].text),
        call.inputs and call.inputs[0].role == "system" and _gist(call.inputs[0].text),
        _gist("".join(message.text for message in call.outputs)),
        [(c.name, _gist(c.arguments)) for message in call.outputs for c in message.tool_calls],
    )


def _gist(words: str | None) -> str:
    return "".join((words or "")[-400:].split())[-200:]


def _same_tool(one: Step, other: Step) -> bool:
    if not one.tool_call or not other.tool_call:
        return False
    ids = {one.tool_call.id, other.tool_call.id} - {None}
    return one.tool_call.name == other.tool_call.name and len(ids) < 2


def _join(steps: dict[str, Step], kept: Step, duplicate: Step) -> None:
    if duplicate.recorded and not kept.recorded:
        kept, duplicate = duplicate, kept
    steps[kept.id] = fill(kept, **{name: getattr(duplicate, name) for name in _SHARED})
    steps[duplicate.id] = _uncounted(duplicate, kept.id)


def _uncounted(step: Step, counted_id: str | None) -> Step:
    return replace(without_usage(step), kind="other", duplicate_of=counted_id)
