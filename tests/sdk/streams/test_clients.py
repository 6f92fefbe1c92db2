"""The objects that real clients yield, read from the scripted model."""

import asyncio
import copy

import pytest
from anthropic import Anthropic, AsyncAnthropic
from google import genai
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI, OpenAI

from lextrace.streams import aassemble, assemble
from tests.support.llm import INPUT_TOKENS, OUTPUT_TOKENS, Call, Reply, ScriptedModel
from tests.support.streams import TOOLS, calls_of

ASK = {"model": "m", "messages": [{"role": "user", "content": "근거는?"}]}
TORT = {"law": "민법", "article": 750}
REPLY = Reply("찾아보겠습니다.", [Call("get_article", TORT), Call("list_laws", {})])
CALLS = [("get_article", TORT), ("list_laws", {})]


def chat(llm):
    usage = {"include_usage": True}
    return OpenAI(**llm.openai).chat.completions.create(**ASK, stream=True, stream_options=usage)


def chat_helper(llm):
    usage = {"include_usage": True}
    with OpenAI(**llm.openai).chat.completions.stream(**ASK, stream_options=usage) as stream:
        yield from stream


def responses(llm):
    return OpenAI(**llm.openai).responses.create(model="m", input="근거는?", stream=True)


def anthropic(llm):
    return Anthropic(**llm.anthropic).messages.create(**ASK, max_tokens=99, stream=True)


def anthropic_helper(llm):
    with Anthropic(**llm.anthropic).messages.stream(**ASK, max_tokens=99) as stream:
        yield from stream


def gemini(llm):
    with genai.Client(**llm.gemini) as client:
        yield from client.models.generate_content_stream(model="m", contents="근거는?")


def langchain_chat(llm):
    return ChatOpenAI(model="m", stream_usage=True, **llm.openai).stream("근거는?")


def langchain_responses(llm):
    return ChatOpenAI(model="m", use_responses_api=True, **llm.openai).stream("근거는?")


def langchain_anthropic(llm):
    return ChatAnthropic(model="m", max_tokens=99, **llm.anthropic).stream("근거는?")


def langchain_unstreamed(llm):
    return ChatOpenAI(model="m", disable_streaming=True, **llm.openai).stream("근거는?")


TEXT_ARGUMENTS = [chat, responses, anthropic, anthropic_helper]
TEXT_ARGUMENTS += [langchain_chat, langchain_responses, langchain_anthropic, langchain_unstreamed]


@pytest.mark.parametrize("stream", [*TEXT_ARGUMENTS, chat_helper, gemini])
def test_text_calls_ids_and_usage_survive_and_no_chunk_is_changed(stream):
    with ScriptedModel(REPLY) as llm:
        chunks = list(stream(llm))
    before = copy.deepcopy(chunks)
    result = assemble(chunks, tools=TOOLS)
    assert (result.verdict, result.text, calls_of(result)) == ("clean", REPLY.text, CALLS)
    assert result.usage == {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    assert (bool(result.id), result.model) == (True, "m")
    assert stream is gemini or result.tool_calls[1].id in ("call_1_1", "toolu_1_1")
    assert chunks == before


@pytest.mark.parametrize("stream", TEXT_ARGUMENTS)
def test_a_stream_cut_inside_a_number_is_refused(stream):
    finish = "max_tokens" if "anthropic" in stream.__name__ else "length"
    if "responses" in stream.__name__:
        finish = "max_output_tokens"
    with ScriptedModel(Reply(calls=[Call("get_article", TORT, ":75")], finish=finish)) as llm:
        result = assemble(stream(llm), tools=TOOLS)
    assert (result.verdict, result.reason, result.tool_calls) == ("refuse", "truncated", [])
    assert result.refused[0].raw == '{"law":"민법","article":75'


def test_asynchronous_clients_give_the_same_calls():
    async def read(llm):
        async with AsyncOpenAI(**llm.openai) as openai, AsyncAnthropic(**llm.anthropic) as claude:
            google = genai.Client(**llm.gemini).aio
            streams = [
                await openai.chat.completions.create(**ASK, stream=True),
                await openai.responses.create(model="m", input="근거는?", stream=True),
                await claude.messages.create(**ASK, max_tokens=99, stream=True),
                await google.models.generate_content_stream(model="m", contents="근거는?"),
            ]
            return [calls_of(await aassemble(stream, tools=TOOLS)) for stream in streams]

    with ScriptedModel(*[REPLY] * 4) as llm:
        assert asyncio.run(read(llm)) == [CALLS] * 4


def test_the_scripted_model_also_answers_without_streaming():
    with ScriptedModel(*[REPLY] * 4) as llm, genai.Client(**llm.gemini) as google:
        openai = OpenAI(**llm.openai)
        texts = [
            openai.chat.completions.create(**ASK).choices[0].message.content,
            openai.responses.create(model="m", input="근거는?").output_text,
            Anthropic(**llm.anthropic).messages.create(**ASK, max_tokens=99).content[0].text,
            google.models.generate_content(model="m", contents="근거는?").parts[0].text,
        ]
    assert texts == [REPLY.text] * 4


def test_a_gateways_own_fields_survive_on_sdk_objects():
    with ScriptedModel(Reply("네.", extra={"provider": "Azure"})) as llm:
        assert assemble(chat(llm)).provider_metadata["provider"] == "Azure"
