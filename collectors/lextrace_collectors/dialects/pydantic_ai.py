"""What Pydantic AI and Logfire add to the GenAI convention."""

from msgspec.structs import replace

from lextrace_collectors.dialects import genai_events
from lextrace_collectors.dialects.payloads import with_payloads
from lextrace_collectors.dialects.values import fill, first, label, mapping, sequence, text
from lextrace_collectors.model.span import Log
from lextrace_collectors.model.trace import Message, Step


def read(step: Step) -> Step:
    get = step.span.attributes.get
    if step.kind == "tool":
        return with_payloads(step, get("tool_arguments"), get("tool_response"))
    if step.kind == "llm":
        # The first version of its format keeps the message events in one attribute.
        logs = [
            Log(step.id, at, attributes=mapping(e)) for at, e in enumerate(sequence(get("events")))
        ]
        step = genai_events.read(step, logs) if logs else step
        return with_payloads(step, get("request_data"), get("response_data"))
    if not (name := label(get("agent_name"))) and step.kind != "agent":
        return step
    result = text(get("final_result"))
    step = fill(
        replace(step, kind="agent"),
        agent=name,
        output_text=result,
        outputs=result and (Message("assistant", result),),
    )
    history = first(step.span.attributes, "pydantic_ai.all_messages", "all_messages_events")
    return with_payloads(step, history, None)
