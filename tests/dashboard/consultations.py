"""Small consultations in the OpenTelemetry GenAI convention, for the pages to show."""

import json

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tests.support.otlp import START_NS, key_values, span, traces

MS = 1_000_000
QUESTION = "회사에서 구두로 해고 통보를 받았습니다. 효력이 있나요?"
ANSWER = "해고는 **서면으로 통지**해야 효력이 있습니다. 「근로기준법」 제27조를 보십시오."


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def consultation(
    number,
    question=QUESTION,
    answer=ANSWER,
    *,
    at=START_NS,
    replayed=None,
    agent="research",
    tool="search_statutes",
    model="gpt-4o",
    service="counsel",
    chunks=(),
    pace=1.0,
    **attributes,
):
    """Two agents and a tool. `replayed` is the question as the second agent's model gets it."""

    def step(name, id, parent, start, end, operation, **more):
        start, end = (at - START_NS + int(ms * pace * MS) for ms in (start, end))
        more = {"gen_ai.operation.name": operation, **attributes, **more}
        return span(name, number, id, parent, start, end, **more)

    def agent_step(name, *place):
        return step(name, *place, "invoke_agent", **{"gen_ai.agent.name": name})

    def call(*place, sent, reply):
        content = {
            "gen_ai.request.model": model,
            "gen_ai.provider.name": "openai",
            "gen_ai.input.messages": json.dumps([said("system", "You are a lawyer."), *sent]),
            "gen_ai.output.messages": json.dumps([reply]),
            "gen_ai.usage.input_tokens": 1000,
            "gen_ai.usage.output_tokens": 100,
        }
        return step(f"chat {model}", *place, "chat", **content)

    request = {"type": "tool_call", "id": "c1", "name": tool, "arguments": {"query": "서면 통지"}}
    asks = {"role": "assistant", "parts": [request]}
    response = {
        "type": "tool_call_response",
        "id": "c1",
        "response": "제27조(해고사유 등의 서면통지)",
    }
    history = [said("user", replayed or question), asks, {"role": "tool", "parts": [response]}]
    ran = {
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": "c1",
        "gen_ai.tool.call.arguments": json.dumps(request["arguments"]),
        "gen_ai.tool.call.result": response["response"],
    }
    answering = call(6, 5, 1300, 2900, sent=history, reply=said("assistant", answer))
    answering.events.extend(
        Span.Event(
            name="gen_ai.chunk",
            time_unix_nano=answering.start_time_unix_nano + ms * MS,
            attributes=key_values({"chunk.index": index, **fields}),
        )
        for index, (ms, fields) in enumerate(chunks)
    )
    return traces(
        step("consultation", 1, None, 0, 3000, "invoke_workflow"),
        agent_step(agent, 2, 1, 10, 1250),
        call(3, 2, 20, 800, sent=[said("user", question)], reply=asks),
        step(tool, 4, 2, 810, 1200, "execute_tool", **ran),
        agent_step("drafting", 5, 1, 1280, 2950),
        answering,
        service=service,
    )
