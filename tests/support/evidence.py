"""Hand-made spans, and the traces and findings that they give.

trace = trace_of(
    agent("root", question="Q", answer="A"),
    llm("call", [user("Q")], reply("A"), parent="root"),
)
"""

import json

from msgspec.structs import replace

from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.model.span import Event, Evidence, Span

TRACE_ID = "ab" * 16
START_NS = 1_767_225_600 * 10**9
SECOND = 10**9


def system(text):
    return {"role": "system", "content": text}


def user(text):
    return {"role": "user", "content": text}


def reply(text):
    return {"role": "assistant", "content": text}


def request(call_id, name="get_article", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}


def result(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def event(name, attributes):
    return Event(name, START_NS, attributes)


def span(name, attributes=None, *, parent=None, at=None, lasts=1, **fields):
    """Its id is its name unless given. With no `at` (seconds), it comes next in line."""
    start = 0 if at is None else START_NS + int(at * SECOND)
    fields = {"id": name, "resource": {"service.name": "agent"}, "scope": "tests", **fields}
    return Span(
        parent_id=parent,
        name=name,
        start_ns=start,
        end_ns=start + int(lasts * SECOND),
        attributes={key: value for key, value in (attributes or {}).items() if value is not None},
        **fields,
    )


def agent(name, attributes=None, *, question=None, answer=None, **fields):
    own = {"openinference.span.kind": "AGENT", "input.value": question, "output.value": answer}
    return span(name, {**own, **(attributes or {})}, **fields)


def tool(name, arguments, returned, attributes=None, **fields):
    own = {
        "openinference.span.kind": "TOOL",
        "tool.name": name,
        "input.value": json.dumps(arguments, ensure_ascii=False),
        "output.value": returned,
    }
    return span(name, {**own, **(attributes or {})}, **fields)


def llm(name, sent=(), produced=None, attributes=None, **fields):
    """A GenAI chat span. An attribute given as None is left out."""
    own = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o-mini",
        "gen_ai.response.finish_reasons": ["stop"],
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 30,
        "gen_ai.input.messages": json.dumps(list(sent)) if sent else None,
        "gen_ai.output.messages": json.dumps([produced]) if produced else None,
    }
    return span(name, {**own, **(attributes or {})}, **fields)


def trace_of(*spans, logs=(), trace_id=TRACE_ID):
    placed = []
    for position, one in enumerate(spans):
        shift = 0 if one.start_ns else START_NS + position * SECOND
        placed.append(replace(one, start_ns=one.start_ns + shift, end_ns=one.end_ns + shift))
    return read_trace(Evidence(trace_id, tuple(placed), tuple(logs)))


def findings_of(trace, *earlier):
    """`earlier` are the turns before it, latest first."""
    return check(trace, Context(earlier=lambda: earlier))


def alarms_of(trace, *earlier):
    return [finding for finding in findings_of(trace, *earlier) if finding.severity != "info"]
