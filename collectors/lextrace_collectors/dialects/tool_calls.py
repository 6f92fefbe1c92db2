"""Which tools really ran: a handoff is none, and one can run without a span of its own."""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lextrace_collectors.model.trace import Step, ToolCall

_HANDOFF = re.compile(r"hand_?off(?:$|[ _:]to[ _])|.*\.handoff$", re.I)
_TRANSFER = re.compile(r"transfer_(?:back_)?to_(.+)", re.I)


def mark_handoffs(steps: dict[str, Step]) -> None:
    agents = _agents(steps.values())
    for step in steps.values():
        if step.kind == "tool" and step.tool_call and _is_handoff(step.tool_call, agents):
            steps[step.id] = replace(step, kind="other", handoff=True, tool_call=None)


def count_tool_calls(steps: Sequence[Step], calls: Sequence[Step]) -> int:
    ran = [step.tool_call for step in steps if step.kind == "tool" and step.tool_call]
    asked = [call for step in calls for message in step.outputs for call in message.tool_calls]
    traced = {call.name for call in ran}
    untraced = [call for call in asked if call.name not in traced]
    # Where spans name tools otherwise than the model does, the two cannot be matched.
    if not untraced or not traced <= {call.name for call in asked}:
        return len(ran)
    agents = _agents(steps)
    answered = {m.tool_call_id for step in calls for m in step.inputs if m.role == "tool"}
    return len(ran) + sum(
        (call.id in answered or None in answered or bool(answered and not call.id))
        and not _is_handoff(call, agents)
        for call in untraced
    )


def _agents(steps: Collection[Step]) -> set[str]:
    return {name.lower().replace(" ", "_") for name in {step.agent for step in steps} if name}


def _is_handoff(call: ToolCall, agents: set[str]) -> bool:
    if transfer := _TRANSFER.match(call.name):
        # `transfer_to_escrow(amount=…)` moves money, not the conversation.
        target = transfer[1].lower()
        return target in agents or target.endswith("agent") or call.arguments.strip() in ("", "{}")
    return bool(_HANDOFF.match(call.name))
