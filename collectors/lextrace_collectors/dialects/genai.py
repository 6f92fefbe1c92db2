"""OpenTelemetry's GenAI convention, which most other dialects extend."""

from msgspec.structs import replace

from lextrace_collectors.dialects.messages import read_instructions, read_messages
from lextrace_collectors.dialects.operations import kind_of
from lextrace_collectors.dialects.payloads import as_tool, tool_schemas, with_payloads
from lextrace_collectors.dialects.values import count, fill, first, label, parsed, sequence, text
from lextrace_collectors.model.span import Attributes
from lextrace_collectors.model.trace import Step

_OLLAMA_PORT = 11434
_ADDRESSES = ("gen_ai.openai.api_base", "openai.api_base", "url.full", "server.address")


def read(step: Step) -> Step:
    attributes = step.span.attributes
    if step.kind == "other":
        step = replace(step, kind=kind_of(step.name, attributes))
    return read_attributes(step, attributes)


def read_attributes(step: Step, attributes: Attributes) -> Step:
    """Read the attributes of a span, or the same ones from an event that details it."""
    get = attributes.get
    if step.kind == "tool":
        schema = get("gen_ai.tool.json_schema")
        step = as_tool(step, get("gen_ai.tool.name"), get("gen_ai.tool.call.id"), schema)
        step = with_payloads(
            step, get("gen_ai.tool.call.arguments"), get("gen_ai.tool.call.result")
        )
    elif step.kind == "retriever":
        step = with_payloads(
            step, get("gen_ai.retrieval.query.text"), get("gen_ai.retrieval.documents")
        )
    elif step.kind == "agent":
        name = first(attributes, "gen_ai.agent.name", "gen_ai.workflow.name")
        step = fill(
            step, agent=label(name), model=_model(attributes), provider=_provider(attributes)
        )
    elif step.kind == "llm":
        step = _read_call(step, attributes)
    given = first(attributes, "gen_ai.input.messages", "gen_ai.prompt", "gen_ai.content.prompt")
    returned = first(
        attributes, "gen_ai.output.messages", "gen_ai.completion", "gen_ai.content.completion"
    )
    if step.kind == "tool":
        given, returned = _tool_payloads(given, returned)
    step = with_payloads(step, given, returned)
    if step.kind == "llm" and step.inputs and step.inputs[0].role != "system":
        instructions = read_instructions(get("gen_ai.system_instructions"))
        step = replace(step, inputs=instructions + step.inputs)
    return step


def _read_call(step: Step, attributes: Attributes) -> Step:
    effort = first(
        attributes,
        "gen_ai.request.reasoning.level",
        "gen_ai.request.reasoning.effort",
        "gen_ai.request.reasoning_effort",
        "gen_ai.openai.request.reasoning_effort",
    )
    finish = first(attributes, "gen_ai.response.finish_reasons", "gen_ai.response.finish_reason")
    return fill(
        step,
        agent=label(attributes.get("gen_ai.agent.name")),
        model=_model(attributes),
        provider=_provider(attributes),
        response_id=label(attributes.get("gen_ai.response.id")),
        reasoning_effort=label(effort),
        finish_reason=label(parsed(finish)),
        tool_schemas=tool_schemas(sequence(attributes.get("gen_ai.tool.definitions"))),
    )


def _model(attributes: Attributes) -> str | None:
    return label(first(attributes, "gen_ai.response.model", "gen_ai.request.model"))


def _provider(attributes: Attributes) -> str | None:
    """Ollama is mostly called through OpenAI's SDK, and then only its port gives it away."""
    address = text(first(attributes, *_ADDRESSES))
    if count(attributes.get("server.port")) == _OLLAMA_PORT or f":{_OLLAMA_PORT}" in address:
        return "ollama"
    return label(first(attributes, "gen_ai.provider.name", "gen_ai.system"))


def _tool_payloads(given: object, returned: object) -> tuple[object, object]:
    """Some frameworks describe a tool's run as a message with the call and one with the result."""
    if sequence(given):
        calls = [call for message in read_messages(given, "user") for call in message.tool_calls]
        given = calls[0].arguments if calls else given
    if sequence(returned):
        results = [m.text for m in read_messages(returned, "assistant") if m.role == "tool"]
        returned = results[0] if results else returned
    return given, returned
