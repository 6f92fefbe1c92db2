"""Fields that only some chunks of a stream carry."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lextrace_collectors.checks.context import Context
from lextrace_collectors.model.finding import Finding, Rule
from lextrace_collectors.model.trace import Chunk, Trace

CHUNK_FIELD_LOST = Rule("chunk_field_lost", "metadata_loss", "warning", "inferred")

# These describe the whole stream, so every chunk should carry them if any does.
_TRACING = frozenset({"origin", "reasoning_effort", "correlation_id", "gateway"})
# These come and go with what a chunk holds.
_OCCASIONAL = frozenset(
    {"text", "content", "delta", "token", "tokens", "size", "length", "bytes", "chars", "role"}
    | {"tool", "function", "arguments", "reasoning", "thinking", "logprobs", "usage", "finish"}
    | {"stop", "final", "last", "first", "done", "previous", "prev", "gap", "obfuscation"}
)
_LISTED = 200


def chunk_field_lost(trace: Trace, context: Context) -> Iterator[Finding]:
    """Chunks that lack a field which the other chunks of their stream carry."""
    for step in trace.steps:
        if len(step.chunks) < 2 or (step.recorded and step.recorded.hops):
            continue
        for field, expected in _expectations(step.chunks):
            missing = [chunk.index for chunk in expected if field not in chunk.fields]
            if missing:
                value = next(chunk.fields[field] for chunk in expected if field in chunk.fields)
                yield CHUNK_FIELD_LOST.found(
                    trace,
                    step,
                    f"{step.id}:{field}",
                    evidence={
                        "field": field,
                        "value": value,
                        "missing": missing[:_LISTED],
                        "chunks": len(step.chunks),
                        "steps": [step.id],
                        "model": step.model,
                        "library": step.library,
                    },
                    field=field,
                    name=step.agent or step.name,
                    count=len(missing),
                    total=len(step.chunks),
                )


def _expectations(chunks: Sequence[Chunk]) -> Iterator[tuple[str, Sequence[Chunk]]]:
    """Each field that should be constant company, with the chunks that should carry it."""
    body = [chunk for chunk in chunks if not _is_trailer(chunk)]
    kinds = Counter(chunk.kind for chunk in body)
    carried = Counter((field, chunk.kind) for chunk in body for field in chunk.fields)
    for field in sorted(_TRACING):
        if any(field in chunk.fields for chunk in chunks):
            yield field, chunks
    for (field, kind), times in carried.items():
        usual = max(kinds[kind] / 2, 2) <= times < kinds[kind]
        if usual and field not in _TRACING and _OCCASIONAL.isdisjoint(field.split("_")):
            yield field, [chunk for chunk in body if chunk.kind == kind]


def _is_trailer(chunk: Chunk) -> bool:
    """Providers close a stream with a chunk of another shape, which holds only its usage."""
    return not chunk.size and any(field.startswith("usage") for field in chunk.fields)
