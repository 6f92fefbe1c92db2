"""The Vercel AI SDK's `ai.*` attributes."""

from typing import Any

from msgspec.structs import replace

from lextrace_collectors.dialects import usage
from lextrace_collectors.dialects.messages import read_call
from lextrace_collectors.dialects.payloads import as_tool, tool_schemas, with_payloads
from lextrace_collectors.dialects.values import (
    fill,
    first,
    label,
    mapping,
    sequence,
    text,
    under,
)
from lextrace_collectors.model.trace import Message, Step

_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")


def read(step: Step) -> Step:
    ai = under(step.span.attributes, "ai.")
    operation = text(ai.get("operationId")) or step.name
    step = fill(step, metadata=under(ai, "telemetry.metadata."))
    reply = first(ai, "response.text", "response.object", "result.text", "result.object")
    if operation == "ai.toolCall":
        step = as_tool(replace(step, kind="tool"), ai.get("toolCall.name"), ai.get("toolCall.id"))
        given = first(ai, "toolCall.args", "toolCall.input")
        return with_payloads(step, given, first(ai, "toolCall.result", "toolCall.output"))
    if operation in _RUNS:
        step = replace(step, kind="agent", agent=label(ai.get("telemetry.functionId")))
        return with_payloads(step, ai.get("prompt"), reply)
    if not operation.endswith((".doGenerate", ".doStream")):
        return step
    requested = sequence(first(ai, "response.toolCalls", "result.toolCalls"))
    calls = tuple(read_call(mapping(call)) for call in requested)
    step = fill(
        replace(step, kind="llm"),
        outputs=(Message("assistant", text(reply), calls),) if reply or calls else None,
        model=label(first(ai, "response.model", "model.id")),
        provider=text(ai.get("model.provider")).partition(".")[0],
        response_id=label(ai.get("response.id")),
        finish_reason=label(ai.get("response.finishReason")),
        tool_schemas=tool_schemas(sequence(ai.get("prompt.tools"))),
    )
    return with_payloads(_with_usage(step, ai), ai.get("prompt.messages"), None)


def _with_usage(step: Step, ai: dict[str, Any]) -> Step:
    """Before version 6, some counts are only in the provider's metadata, and Anthropic's and
    Bedrock's cached tokens are beside the input."""
    providers = mapping(ai.get("response.providerMetadata")).values()
    extra = {k: v for each in providers for k, v in mapping(each).items() if k.endswith("Tokens")}
    counts = under(ai, "usage.")
    beside = step.provider in ("anthropic", "amazon-bedrock") and not under(counts, "inputTokenD")
    return usage.add(step, {**extra, **counts}, cache_beside=beside)
