"""The recordings of real frameworks, and ways to edit a fault into one."""

import json

from msgspec.structs import replace

from lextrace_collectors.dialects import read_trace
from tests.support.otlp import evidence_of

WITH_CONTENT = (
    "google-adk",
    "langgraph-langsmith",
    "langgraph-openinference",
    "langgraph-openinference-double",
    "langgraph-openinference-long",
    "langgraph-openinference-multiagent",
    "langgraph-openinference-session",
    "langgraph-openllmetry",
    "langgraph-openllmetry-double",
    "langgraph-openllmetry-double-mixed",
    "llamaindex-openinference",
    "openai-agents-openinference",
    "openai-otelv2-events",
    "openai-otelv2-spans",
    "pydantic-ai",
    "strands",
    "vercel-ai",
)
RECORDINGS = (*WITH_CONTENT, "openai-otelv2-nocontent")


def runs(data, name):
    """The evidence of each run in a recording, earliest first, without its one-span traces."""
    paths = [data / f"traces/recorded/{name}{part}.otlp.json" for part in ("", ".logs")]
    found = evidence_of(*(path for path in paths if path.exists()))
    return sorted((e for e in found if len(e.spans) > 1), key=lambda e: e.spans[0].start_ns)


def calls_of(evidence):
    return [step for step in read_trace(evidence).steps if step.kind == "llm"]


def edited(evidence, change, call=None):
    """Apply `change` to the attributes of all that records one call, or of everything."""
    steps = read_trace(evidence).steps
    ids = {s.id for s in steps if call is None or call.id in (s.id, s.duplicate_of)}

    def edit(record):
        return replace(record, attributes=change(record.attributes))

    return replace(
        evidence,
        spans=tuple(
            replace(edit(span), events=tuple(map(edit, span.events))) if span.id in ids else span
            for span in evidence.spans
        ),
        logs=tuple(edit(log) if log.span_id in ids else log for log in evidence.logs),
    )


def each_text(change):
    def apply(value):
        if isinstance(value, dict):
            return {key: apply(held) for key, held in value.items()}
        if isinstance(value, list | tuple):
            return [apply(held) for held in value]
        return change(value) if isinstance(value, str) else value

    return apply


def swap(old, new):
    escaped = json.dumps(old)[1:-1], json.dumps(new)[1:-1]
    return each_text(lambda text: text.replace(old, new).replace(*escaped))


def without(*words):
    return lambda attributes: {
        key: value for key, value in attributes.items() if not any(word in key for word in words)
    }
