"""What LangChain and LangGraph say in a step's metadata, under any instrumentation."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects import usage
from lextrace_collectors.dialects.messages import is_message, read_message, read_messages, unboxed
from lextrace_collectors.dialects.values import (
    MAX_NESTING,
    count,
    fill,
    label,
    mapping,
    parsed,
)
from lextrace_collectors.model.trace import Step


def read(step: Step) -> Step:
    metadata = step.metadata
    if step.tool_call and not step.tool_call.id:
        call_id = label(metadata.get("lc_tool_call_id"))
        return replace(step, tool_call=replace(step.tool_call, id=call_id))
    if step.kind == "llm":
        return fill(step, provider=label(metadata.get("ls_provider")))
    if step.kind not in ("agent", "other"):
        return step
    name = step.name.removeprefix("execute_task ").removesuffix(".task")
    node, agent = label(metadata.get("langgraph_node")), label(metadata.get("lc_agent_name"))
    if name == node:
        step = replace(step, node=node, stage=count(metadata.get("langgraph_step")))
        prebuilt = agent or metadata.get("ls_integration") == "langchain_create_agent"
        if name.startswith("__") or (prebuilt and (name in ("model", "tools") or "." in name)):
            return replace(step, kind="other", agent=agent)
        return replace(step, kind="agent", agent=node)
    if name == agent:
        return replace(step, kind="agent", agent=agent)
    # Instrumentations take any runnable with "agent" in its name for an agent.
    plumbing = name.startswith("Runnable") or name.endswith("Parser") or (node and not step.agent)
    return replace(step, kind="other") if plumbing and step.kind == "agent" else step


def recover(call: Step, node: Step) -> Step:
    """Restore what the attribute limit cut from a call, out of the node that made it."""
    returned = parsed(node.span.attributes.get("output.value"))
    call = _with_rest_of_history(call, node)
    replies = list(_replies(returned, MAX_NESTING))
    if len(replies) != 1:
        return call
    fields = unboxed(replies[0])
    return fill(
        usage.add(call, mapping(fields.get("usage_metadata"))),
        outputs=tuple(read_message(replies[0], "assistant")),
        finish_reason=label(mapping(fields.get("response_metadata")).get("finish_reason")),
    )


def _with_rest_of_history(call: Step, node: Step) -> Step:
    """The limit leaves a run of the messages; the node's state has those that follow it."""
    state = mapping(node.span.attributes.get("input.value")).get("messages")
    if not call.inputs or not call.span.dropped_attributes or not isinstance(state, list):
        return call
    history = read_messages(state, "user")
    keys = [[(m.role, m.text) for m in messages] for messages in (call.inputs[-3:-1], history)]
    ends = [at + 2 for at in range(len(history)) if keys[1][at : at + 2] == keys[0]]
    if len(ends) != 1:
        return call
    # The last message that was kept may itself have lost attributes.
    last = call.inputs[-1]
    kept = call.inputs if last.text else call.inputs[:-1]
    return replace(call, inputs=kept + history[ends[0] + bool(last.text) :])


def _replies(value: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and is_message(value):
        if unboxed(value).get("usage_metadata"):
            yield value
    elif depth and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _replies(item, depth - 1)
