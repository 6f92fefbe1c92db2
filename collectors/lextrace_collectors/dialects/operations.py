"""What a GenAI span is, where its operation has a name of the emitter's own or none at all."""

import re
from functools import lru_cache

from lextrace_collectors.dialects.values import count, text
from lextrace_collectors.model.span import Attributes
from lextrace_collectors.model.trace import StepKind

_CONVENTIONAL: dict[str, StepKind] = {
    "chat": "llm",
    "completion": "llm",
    "text_completion": "llm",
    "generate_content": "llm",
    "responses": "llm",
    "execute_tool": "tool",
    "call_mcp_tool": "tool",
    "invoke_agent": "agent",
    "invoke_workflow": "agent",
    "retrieval": "retriever",
    "retrieve": "retriever",
    "vector_db_retrieve": "retriever",
}
# A dialect that states a step's kind in its own terms has the last word on it.
_OWN_KINDS = frozenset(
    {"openinference.span.kind", "langsmith.span.kind", "langfuse.observation.type"}
    | {"ai.operationId", "spring.ai.kind"}
)
# Gateways copy a call's model and operation onto every span of the request.
_INFRASTRUCTURE = frozenset(
    {"db.system", "db.system.name", "http.route", "guardrail_name", "litellm.guardrail.name"}
)
_NO_CALL = re.compile(
    r"embed|rerank|moderat|guardrail|count_tokens|agent|workflow|graph|swarm|chain|task|cycle", re.I
)
_CALL = re.compile(
    r"(\w+[._])*a?(chat|completions?|responses?|messages|converse|generate(_content)?)([._ ]|$)",
    re.I,
)
_WRITTEN = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")
# What only a call that was answered, or whose prompt was recorded, has.
_SIGNS = (
    *(*_WRITTEN, "gen_ai.response."),
    *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt", "gen_ai.completion"),
)


def kind_of(name: str, attributes: Attributes) -> StepKind:
    operation = text(attributes.get("gen_ai.operation.name") or attributes.get("llm.request.type"))
    kind = _CONVENTIONAL.get(operation)
    if kind in (None, "llm") and not _INFRASTRUCTURE.isdisjoint(attributes):
        # A service that has one span for the request and its call gives that span the usage.
        served = "http.route" in attributes and _has_sign(tuple(attributes))
        if not served:
            return "other"
    if kind:
        return kind
    if not _OWN_KINDS.isdisjoint(attributes):
        return "other"
    is_chain = "gen_ai.workflow.name" in attributes or "lextrace.watched" in attributes
    if is_chain and "gen_ai.request.model" not in attributes:
        return "other"  # A chain or a node inside a run has messages, but is no call.
    if "gen_ai.tool.name" in attributes:
        return "tool"
    named = "gen_ai.request.model" in attributes
    wrote = named and any(count(attributes.get(key)) for key in _WRITTEN)  # A guardrail may ask.
    if _NO_CALL.search(operation) or (re.search("embed|guardrail", name, re.I) and not wrote):
        return "other"
    if _CALL.match(operation[:80]) or (named and not operation and _CALL.match(name[:80])):
        return "llm"
    addressed = named and ("gen_ai.system" in attributes or "gen_ai.provider.name" in attributes)
    return "llm" if _has_sign(tuple(attributes)) or (addressed and not operation) else "other"


@lru_cache(maxsize=128)
def _has_sign(keys: tuple[str, ...]) -> bool:
    return any(key.startswith(_SIGNS) for key in keys)
