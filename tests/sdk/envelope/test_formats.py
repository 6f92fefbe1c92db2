import json
import operator
import pickle
from typing import Annotated, TypedDict

import anthropic
import pytest
from langchain_core import messages as lc
from langchain_core.documents import Document
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, StateGraph
from openai.types.chat import ChatCompletionMessage

from lextrace import Envelope, History, Metadata
from lextrace.envelope import FrozenError

TEXT = {"type": "text", "text": "찾겠습니다."}
CALL = {"id": "c1", "name": "lookup", "args": {"law": "민법", "article": 750}}
USE = {"type": "tool_use", "id": "c1", "name": "lookup", "input": CALL["args"]}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "고의 또는 과실"}
USAGE = {"input_tokens": 3, "output_tokens": 4, "total_tokens": 7}


def calling(arguments):
    function = {"name": "lookup", "arguments": arguments}
    return {
        "role": "assistant",
        "tool_calls": [{"id": "c1", "type": "function", "function": function}],
    }


LANGCHAIN = [
    lc.HumanMessage("사실", name="client", additional_kwargs={"a": [1]}, custom=False),
    lc.HumanMessage(["사실", {"type": "image", "url": "a.png"}], id=None),
    lc.SystemMessage([]),
    lc.AIMessage([TEXT, USE], tool_calls=[CALL], usage_metadata=USAGE, response_metadata={"m": 1}),
    lc.AIMessage("", invalid_tool_calls=[{"id": "c", "name": "f", "args": "{", "error": "cut"}]),
    lc.AIMessageChunk(
        "", tool_call_chunks=[{"id": "c", "name": "f", "args": '{"a":7', "index": 0}]
    ),
    lc.AIMessageChunk("끝", chunk_position="last"),
    lc.ToolMessage("없음", tool_call_id="c1", status="error"),
    lc.ToolMessage("1건", tool_call_id="c1", artifact=[Document("판시", metadata={"no": [1]})]),
    lc.ChatMessage("의견", role="judge"),
    lc.ChatMessage("의견", role="user"),
    lc.FunctionMessage("결과", name="lookup"),
    lc.RemoveMessage(id="m1"),
]
OPENAI = [
    {"role": "developer", "content": "간결하게", "name": "firm"},
    {"role": "user", "content": [TEXT, {"type": "image_url", "image_url": {"url": "a.png"}}]},
    {"role": "assistant", "content": None, "refusal": "안 됩니다", "tool_calls": None},
    {"role": "assistant", "content": "", "tool_calls": [], "name": None},
    calling('{ "law":"\\ubbfc\\ubc95", "article":750.0}'),
    calling('{"article":75'),
    calling(""),
    calling("[1]"),
    {
        "role": "assistant",
        "tool_calls": [{"id": "c", "type": "custom", "custom": {"name": "sql", "input": "SELECT"}}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "결과"},
]
ANTHROPIC = [
    {"role": "user", "content": "사실"},
    {"role": "user", "content": [{**TEXT, "cache_control": {"type": "ephemeral"}}]},
    {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": "음", "signature": "s"}, USE],
    },
    {
        "role": "assistant",
        "content": [USE, TEXT, {**USE, "id": "c2", "caller": {"type": "direct"}}],
    },
    {"role": "user", "content": [{**RESULT, "is_error": True}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1"}]},
    {"role": "user", "content": [RESULT, {**RESULT, "tool_use_id": "c2", "content": [TEXT]}, TEXT]},
]


@pytest.mark.parametrize("message", LANGCHAIN)
def test_a_langchain_message_comes_back_whole(message):
    back = pickle.loads(pickle.dumps(Envelope.from_langchain(message))).to_langchain()
    assert (type(back), dict(back)) == (type(message), dict(message))


@pytest.mark.parametrize("message", OPENAI)
def test_an_openai_message_comes_back_whole_even_by_way_of_langchain(message):
    envelope = Envelope.from_openai(message, metadata={"correlation_id": "c1"})
    assert envelope.to_openai() == message
    assert Envelope.from_langchain(envelope.to_langchain()) == envelope


@pytest.mark.parametrize("message", ANTHROPIC)
def test_an_anthropic_message_comes_back_whole_even_by_way_of_langchain(message):
    envelope = Envelope.from_anthropic(message)
    assert envelope.to_anthropic() == message
    assert Envelope.from_langchain(envelope.to_langchain()) == envelope


def test_histories_come_back_whole():
    assert History.from_anthropic(ANTHROPIC).to_anthropic() == ANTHROPIC
    assert History.from_openai(OPENAI).to_openai() == OPENAI
    assert History.from_langchain(LANGCHAIN).to_langchain() == LANGCHAIN


def test_sdk_objects_are_read_as_the_sdk_would_send_them():
    sent = calling('{"article":750}')
    assert Envelope.from_openai(ChatCompletionMessage(**sent)).to_openai() == sent
    turn = {"role": "assistant", "content": [TEXT, USE]}
    whole = {**turn, "id": "msg_1", "type": "message", "model": "m", "stop_reason": "tool_use"}
    envelope = Envelope.from_anthropic(anthropic.types.Message.construct(**whole))
    assert (envelope.to_anthropic(), envelope.to_anthropic(response=True)) == (turn, whole)


def test_one_message_has_one_digest_in_every_format():
    as_openai = {**calling(json.dumps(CALL["args"], ensure_ascii=False)), "content": [TEXT]}
    as_anthropic = {"role": "assistant", "content": [TEXT, USE]}
    envelopes = [
        Envelope.from_openai(as_openai),
        Envelope.from_anthropic(as_anthropic),
        Envelope.from_langchain(lc.AIMessage(TEXT["text"], tool_calls=[CALL])),
        Envelope.from_langchain(lc.AIMessage([TEXT, USE], tool_calls=[CALL])),
    ]
    assert len({envelope.digest for envelope in envelopes}) == 1
    assert [envelope.to_anthropic() for envelope in envelopes] == [as_anthropic] * 4
    assert envelopes[1].to_openai() == envelopes[3].to_openai() == as_openai


def test_tool_results_are_split_and_grouped_as_each_provider_wants():
    results = [{"role": "tool", "tool_call_id": id, "content": RESULT["content"]} for id in "ab"]
    turn = {"role": "user", "content": [{**RESULT, "tool_use_id": id} for id in "ab"]}
    assert History.from_openai(results).to_anthropic() == [turn]
    assert History.from_anthropic([turn]).to_openai() == results


def test_cut_arguments_never_become_a_runnable_call():
    envelope = Envelope.from_openai(calling('{"article":75'))
    message = envelope.to_langchain()
    assert (message.tool_calls, message.invalid_tool_calls[0]["args"]) == ([], '{"article":75')
    with pytest.raises(ValueError, match="not a whole JSON object"):
        envelope.to_anthropic()


def test_a_replaced_call_is_not_written_in_its_old_spelling():
    envelope = Envelope.from_openai(calling('{"article":75}')).replace(tool_calls=[CALL])
    assert (
        json.loads(envelope.to_openai()["tool_calls"][0]["function"]["arguments"]) == CALL["args"]
    )


def test_a_converted_message_is_the_callers_own():
    envelope = Envelope("user", [TEXT], metadata={"hops": ["a"]})
    envelope.to_langchain().content[0]["text"] = "거짓"
    envelope.to_openai()["content"].clear()
    assert envelope.content == [TEXT]


@pytest.mark.parametrize(
    "read", [Envelope.from_openai, Envelope.from_anthropic, Envelope.from_langchain]
)
def test_what_is_not_a_message_is_refused(read):
    with pytest.raises(TypeError, match="expected"):
        read({"content": "역할 없음"})


class Matter(TypedDict):
    history: Annotated[History, operator.add]
    context: Metadata


@pytest.mark.parametrize("allowed", [True, [Envelope, History, Metadata, Document]])
def test_envelopes_survive_a_checkpointer(allowed):
    def reply(state):
        return {"history": [state["history"][0].merge("더")]}

    saver = InMemorySaver(serde=JsonPlusSerializer(allowed_msgpack_modules=allowed))
    builder = StateGraph(Matter).add_node(reply).add_edge(START, "reply")
    graph = builder.compile(checkpointer=saver, interrupt_before=["reply"])
    context = Metadata(correlation_id="사건-1", gateway={"hops": ["a"]}, items=1)
    history = History([Envelope("user", [TEXT], metadata=context)])
    history += History.from_langchain(LANGCHAIN) + History.from_openai(OPENAI)
    thread = {"configurable": {"thread_id": "1"}}
    graph.invoke({"history": history, "context": context}, thread)
    graph.invoke(None, thread)
    state = graph.get_state(thread).values
    assert state == {"history": history.append(history[0].merge("더")), "context": context}
    assert isinstance(state["context"], Metadata)
    with pytest.raises(FrozenError):
        state["history"][0].content[0]["text"] = "거짓"


def test_images_are_respelled_for_each_provider():
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    as_anthropic = {"type": "image", "source": source}
    as_openai = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    as_langchain = {"type": "image", "base64": "AAAA", "mime_type": "image/png"}
    envelope = Envelope("user", [as_anthropic, as_openai, as_langchain, {**TEXT, "index": 3}])
    assert envelope.to_openai()["content"] == [*[as_openai] * 3, TEXT]
    assert envelope.to_anthropic()["content"] == [*[as_anthropic] * 3, TEXT]


def test_a_failed_tool_stays_failed_in_the_other_format():
    failed = {"role": "user", "content": [{**RESULT, "is_error": True}]}
    message = lc.ToolMessage(RESULT["content"], tool_call_id="c1", status="error")
    assert Envelope.from_langchain(message).to_anthropic() == failed
    assert Envelope.from_anthropic(failed).to_langchain().status == "error"


def test_a_repeated_call_that_differs_shows_in_the_digest():
    honest, altered = (
        Envelope.from_langchain(lc.AIMessage([use], tool_calls=[CALL]))
        for use in (USE, {**USE, "input": {"article": 75}})
    )
    assert honest.digest != altered.digest
