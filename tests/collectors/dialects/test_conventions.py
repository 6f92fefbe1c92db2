"""Forms of each convention that the recordings do not hold."""

import json

import pytest

from lextrace_collectors.dialects.messages import read_messages, result_text
from lextrace_collectors.model.span import Log
from lextrace_collectors.model.trace import Message, ToolCall
from tests.support.evidence import agent, event, llm, reply, span, tool, trace_of, user

CALL = ToolCall("get_article", '{"article":750}', "c1")
ARGUMENTS = {"article": 750}
EXCHANGE = [("system", "지시"), ("user", "질문"), ("assistant", ""), ("tool", "조문")]
REQUESTS = {
    "anthropic": {
        "system": [{"type": "text", "text": "지시"}],
        "messages": [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "질문"}]},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "음"},
                    {"type": "tool_use", "id": "c1", "name": "get_article", "input": ARGUMENTS},
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "조문"}],
            },
        ],
    },
    "gemini": {
        "config": {"system_instruction": "지시"},
        "contents": [
            {"role": "user", "parts": [{"text": "질문"}]},
            {
                "role": "model",
                "parts": [
                    {"function_call": {"id": "c1", "name": "get_article", "args": ARGUMENTS}}
                ],
            },
            {
                "role": "user",
                "parts": [{"function_response": {"id": "c1", "response": {"result": "조문"}}}],
            },
        ],
    },
    "responses": {
        "instructions": "지시",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "질문"}]},
            {"type": "reasoning", "content": [], "summary": []},
            {
                "type": "function_call",
                "call_id": "c1",
                "name": "get_article",
                "arguments": CALL.arguments,
            },
            {"type": "function_call_output", "call_id": "c1", "output": "조문"},
        ],
    },
}


@pytest.mark.parametrize("provider", REQUESTS)
def test_each_providers_request_reads_the_same(provider):
    messages = read_messages(json.dumps(REQUESTS[provider]), "user")
    assert [(message.role, message.text) for message in messages] == EXCHANGE
    assert messages[2].tool_calls == (CALL,)
    assert messages[3].tool_call_id == "c1"


def test_json_cut_by_a_length_limit_gives_its_whole_messages():
    cut = json.dumps([user("질문"), reply("잘린 답변입니다")])[:-12]
    [step] = trace_of(llm("call", attributes={"gen_ai.input.messages": cut})).steps
    assert [message.text for message in step.inputs] == ["질문", ""]
    assert step.truncated


def test_a_result_with_fields_of_its_own_is_not_unwrapped():
    returned = '{"text": "조문", "effective": "2026-01-01"}'
    assert result_text(returned) == returned
    assert (
        result_text({"content": [{"type": "text", "text": returned}], "isError": False}) == returned
    )


def test_message_logs_of_the_older_form_join_their_span_once():
    logs = [
        Log("call", 2, "gen_ai.choice", {"finish_reason": "stop", "message": {"content": "답"}}),
        Log("call", 1, body={"content": "질문"}, attributes={"event.name": "gen_ai.user.message"}),
        Log("elsewhere", 1, "gen_ai.user.message", {"content": "남의 질문"}),
    ]
    trace = trace_of(llm("call"), logs=logs * 2)
    assert trace.steps[0].inputs == (Message("user", "질문"),)
    assert (trace.question, trace.answer) == ("질문", "답")


def test_content_in_a_details_event_joins_its_span():
    details = "gen_ai.client.inference.operation.details"
    events = (
        event(details, {"gen_ai.input.messages": json.dumps([user("질문")])}),
        event(details, {"gen_ai.output.messages": json.dumps([reply("답")])}),
    )
    trace = trace_of(llm("call", events=events))
    assert (trace.question, trace.answer) == ("질문", "답")


def test_arguments_that_python_printed_become_json():
    [step] = trace_of(tool("t", {}, "", {"input.value": "{'law': '민법', 'all': True}"})).steps
    assert json.loads(step.tool_call.arguments) == {"law": "민법", "all": True}


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        (
            "lextrace.chunk",
            {"index": 7, "origin": "a", "reasoning_effort": "low", "correlation_id": "c"},
        ),
        (
            "gen_ai.chunk",
            {
                "gen_ai.chunk.index": "7",
                "gen_ai.chunk.origin": "a",
                "gen_ai.request.reasoning.level": "low",
                "correlation.id": "c",
            },
        ),
        (
            "llm.stream.chunk",
            {"chunkIndex": 7, "origin": "a", "reasoningEffort": "low", "x-correlation-id": "c"},
        ),
        (
            "chunk_metadata",
            {"seq": 7, "metadata": '{"origin": "a", "effort": "low", "correlationId": "c"}'},
        ),
        (
            "received",
            {
                "chunk.index": 7,
                "chunk.origin": "a",
                "chunk.reasoning_effort": "low",
                "chunk.correlation_id": "c",
            },
        ),
    ],
)
def test_a_chunk_event_is_read_however_it_is_spelled(name, attributes):
    trace = trace_of(llm("call", events=(event(name, {**attributes, "route": "kr"}),)))
    [chunk] = trace.steps[0].chunks
    assert chunk.index == 7
    assert chunk.fields == {
        "origin": "a",
        "reasoning_effort": "low",
        "correlation_id": "c",
        "route": "kr",
    }
    assert (trace.steps[0].reasoning_effort, trace.correlation_id) == ("low", "c")


@pytest.mark.parametrize("name", ["ai.stream.firstChunk", "First Token Stream Event", "exception"])
def test_other_events_are_no_chunks(name):
    assert trace_of(llm("call", events=(event(name, {}),))).steps[0].chunks == ()


def test_whose_run_it_is_comes_from_attributes_metadata_and_resource():
    resource = {
        "service.name": "counsel",
        "service.version": "2.1",
        "deployment.environment": "prod",
    }
    metadata = json.dumps({"thread_id": "t1", "matter_id": 77, "correlation_id": "c1"})
    trace = trace_of(
        agent("root", {"metadata": metadata}, resource=resource),
        llm("call", attributes={"enduser.id": "u1"}, parent="root"),
    )
    assert (trace.service, trace.release, trace.environment) == ("counsel", "2.1", "prod")
    assert (trace.user, trace.conversation, trace.matter) == ("u1", "t1", "77")
    assert trace.correlation_id == "c1"


@pytest.mark.parametrize(
    ("message", "outcome"),
    [
        ("RateLimitError: 429", "failed"),
        ("CancelledError()", "cancelled"),
        ("GraphInterrupt()", "ok"),
    ],
)
def test_an_error_is_a_failure_unless_it_cancels_or_steers(message, outcome):
    assert trace_of(span("node", failed=True, status_message=message)).steps[0].outcome == outcome
