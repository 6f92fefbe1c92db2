"""The `gcp.vertex.agent.*` attributes of Google's Agent Development Kit."""

from msgspec.structs import replace

from lextrace_collectors.dialects.payloads import tool_schemas, with_payloads
from lextrace_collectors.dialects.values import fill, mapping, sequence, under
from lextrace_collectors.model.trace import Step


def read(step: Step) -> Step:
    # With content capture off, the kit writes an empty object.
    adk = under(step.span.attributes, "gcp.vertex.agent.")
    if step.kind == "tool":
        if step.tool_call and step.tool_call.name.startswith("(merged"):
            # A summary of parallel calls, each of which has its own span.
            return replace(step, kind="other", tool_call=None)
        return with_payloads(step, adk.get("tool_call_args"), adk.get("tool_response"))
    if step.kind != "llm":
        return step
    request = adk.get("llm_request")
    tools = sequence(mapping(mapping(request).get("config")).get("tools"))
    declared = [d for tool in tools for d in sequence(mapping(tool).get("function_declarations"))]
    # Gemini's own schema language, under `parameters`, is not JSON Schema.
    schemas = tool_schemas({**mapping(d), "parameters": None} for d in declared)
    return with_payloads(fill(step, tool_schemas=schemas), request, adk.get("llm_response"))
