"""One span, read by each convention that it shows signs of."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from lextrace_collectors.dialects import (
    chunks,
    claude_code,
    code,
    consultation,
    genai,
    genai_events,
    google_adk,
    identity,
    langchain,
    langchain4j,
    langfuse,
    langsmith,
    llamaindex,
    openinference,
    openllmetry,
    pydantic_ai,
    recorder,
    spring_ai,
    usage,
    vercel,
)
from lextrace_collectors.dialects.payloads import as_tool
from lextrace_collectors.dialects.values import fill, label, text
from lextrace_collectors.model.span import Log, Span
from lextrace_collectors.model.trace import Outcome, Step

Reader = Callable[[Step], Step]

# Each convention, after the prefixes of the attributes that betray it. The first to supply a
# value keeps it, so those that know a step's kind come before those that only add to it.
CONVENTIONS: tuple[tuple[tuple[str, ...], Reader], ...] = (
    (("langfuse.",), langfuse.read),
    (("openinference.", "input.value", "output.value"), openinference.read),
    (("ai.",), vercel.read),
    (("span.type",), claude_code.read),
    (("spring.ai.",), spring_ai.read),
    (("langsmith.",), langsmith.read),
    (("traceloop.", "llm.request.type"), openllmetry.read),
    (("gen_ai.",), genai.read),
    (("gen_ai.prompt.", "gen_ai.completion."), openllmetry.read),
    (("gcp.vertex.agent.",), google_adk.read),
    (("logfire.", "pydantic_ai."), pydantic_ai.read),
    (("code.",), code.read),
)

_CANCELLED = re.compile(r"Cancelled|Canceled|GeneratorExit|AbortError|KeyboardInterrupt", re.I)
# LangGraph steers by raising these, and instrumentations record them as errors.
_STEERING = re.compile(r"GraphInterrupt|ParentCommand|NodeInterrupt")


def read_step(span: Span, logs: Sequence[Log]) -> Step:
    step = Step(
        id=span.id,
        parent_id=span.parent_id,
        name=span.name,
        kind="other",
        start_ns=span.start_ns,
        end_ns=span.end_ns,
        span=span,
        service=label(span.resource.get("service.name")) or "",
        library=f"{span.scope} {span.scope_version}".strip(),
        truncated=span.dropped_attributes > 0 or span.dropped_events > 0,
    )
    readers, ours = _readers(tuple(span.attributes))
    if span.name.startswith(langchain4j.PREFIX):
        step = langchain4j.read(step)
    for read in readers:
        step = read(step)
    if step.kind in ("llm", "agent"):
        step = usage.read(step, span.attributes)
    if span.events or logs:
        step = chunks.read(genai_events.read(step, logs))
    if step.kind == "tool":
        step = _with_call(step)
    if step.metadata or "langchain" in span.scope:
        step = langchain.read(step)
    if "llama_index" in span.scope:
        step = llamaindex.read(step)
    if correlation_id := identity.correlation_id(step):
        step = replace(step, correlation_id=correlation_id)
    if span.failed or step.error or "error.type" in span.attributes:
        step = _with_failure(step)
    elif step.finish_reason == "error":
        step = replace(step, outcome="failed")
    recorded, on_the_wire = recorder.read(span)
    if recorded or on_the_wire:
        step = replace(step, recorded=recorded, chunks=on_the_wire or step.chunks)
    return consultation.read(step) if ours else step


@lru_cache(maxsize=128)
def _readers(keys: tuple[str, ...]) -> tuple[tuple[Reader, ...], bool]:
    """An application sends few distinct sets of keys, so each is examined once."""
    joined = "\n" + "\n".join(keys)
    readers = tuple(
        read for prefixes, read in CONVENTIONS if any(f"\n{p}" in joined for p in prefixes)
    )
    return readers, "\nlextrace." in joined


def _with_call(step: Step) -> Step:
    call = step.tool_call or as_tool(step, None).tool_call
    return replace(step, tool_call=call and replace(call, arguments=step.input_text or ""))


def _with_failure(step: Step) -> Step:
    span = step.span
    raised = next((e.attributes for e in reversed(span.events) if e.name == "exception"), {})
    kind = text(raised.get("exception.type") or span.attributes.get("error.type"))
    step = fill(step, error=span.status_message or text(raised.get("exception.message")) or kind)
    cause = f"{kind} {(step.error or '')[:60]}"
    if _STEERING.search(cause):
        return replace(step, error=None)
    outcome: Outcome = "cancelled" if _CANCELLED.search(cause) else "failed"
    return replace(step, outcome=outcome, error_type=kind)
