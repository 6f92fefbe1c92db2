"""LangChain4j on Quarkus, whose AI services and tools are known by their spans' names."""

from msgspec.structs import replace

from lextrace_collectors.dialects.payloads import as_tool
from lextrace_collectors.model.trace import Step

PREFIX = "langchain4j."


def read(step: Step) -> Step:
    part, _, name = step.name.removeprefix(PREFIX).partition(".")
    if part == "aiservices":
        return replace(step, kind="agent", agent=name)
    if part == "tools":
        call_id = step.span.attributes.get("gen_ai.tool.call.id")
        return as_tool(replace(step, kind="tool"), name, call_id)
    return step
