"""Spring AI, which gives its client, advisor, tool and store spans the operation `framework`."""

from msgspec.structs import replace

from lextrace_collectors.dialects.payloads import as_tool, with_payloads
from lextrace_collectors.dialects.values import fill, sequence, text, under
from lextrace_collectors.model.trace import Step


def read(step: Step) -> Step:
    attributes = step.span.attributes
    spring = under(attributes, "spring.ai.")
    kind = spring.get("kind")
    if kind == "chat_client":
        step = replace(step, kind="agent", agent="chat_client")
        return with_payloads(step, spring.get("chat.client.user.text"), None)
    if kind == "tool_call":
        name, schema = spring.get("tool.definition.name"), spring.get("tool.definition.schema")
        step = as_tool(replace(step, kind="tool"), name, spring.get("tool.call.id"), schema)
        return with_payloads(
            step, spring.get("tool.call.arguments"), spring.get("tool.call.result")
        )
    if kind == "vector_store" and attributes.get("db.operation.name") == "query":
        found = sequence(attributes.get("db.vector.query.response.documents"))
        step = fill(replace(step, kind="retriever"), documents=tuple(map(text, found)))
        return with_payloads(step, attributes.get("db.vector.query.content"), None)
    return step
