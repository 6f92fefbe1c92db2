"""Apps on the providers' own SDKs, healthy and faulty."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import anthropic
import openai
from google import genai
from google.genai import types

import lextrace
from tests.support.cases import case, run_cases, sent
from tests.support.llm import Call, Reply, ScriptedModel

QUESTION = "서명하지 않았습니다."
ANY = Reply("답변입니다.", repeat=True)
ASKED = [{"role": "user", "content": QUESTION}]
ARTICLE = Call("get_article", {"law": "민법", "article": 750})
INVENTED = Call("get_article", {**ARTICLE.arguments, "as_of": "2010"})
SCHEMA = {
    "type": "object",
    "properties": {"law": {"type": "string"}, "article": {"type": "integer"}},
    "required": ["law", "article"],
}
TOOLS = [{"type": "function", "function": {"name": "get_article", "parameters": SCHEMA}}]


def get_article(law: str, article: int, paragraph: int | None = None) -> str:
    """Return one article."""
    return f"{law} 제{article}조"


def consulting(question=QUESTION):
    return lextrace.consultation(question, user="u1", matter="m1")


@case
async def healthy_on_every_path():
    random.seed(1)
    with ScriptedModel(ANY) as llm:
        chat = {"model": "gpt", "messages": ASKED}
        usage = {"stream": True, "stream_options": {"include_usage": True}}
        gpt, agpt = openai.OpenAI(**llm.openai), openai.AsyncOpenAI(**llm.openai)
        gpt.chat.completions.create(**chat)
        gpt.chat.completions.with_raw_response.create(**chat).parse()
        list(gpt.chat.completions.create(**chat, **usage))
        await agpt.chat.completions.create(**chat)
        [chunk async for chunk in await agpt.chat.completions.create(**chat, **usage)]
        gpt.responses.create(model="gpt", input=QUESTION, instructions="보조원")
        list(gpt.responses.create(model="gpt", input=ASKED, stream=True))

        chat = {"model": "claude", "max_tokens": 9, "messages": ASKED, "system": "보조원"}
        anthropic.Anthropic(**llm.anthropic).messages.create(**chat)
        async with anthropic.AsyncAnthropic(**llm.anthropic).messages.stream(**chat) as stream:
            await stream.get_final_message()

        gemini, chat = genai.Client(**llm.gemini), {"model": "gemini", "contents": QUESTION}
        gemini.models.generate_content(**chat)
        list(gemini.models.generate_content_stream(**chat))
        await gemini.aio.models.generate_content(**chat)
        [chunk async for chunk in await gemini.aio.models.generate_content_stream(**chat)]
    return sent(llm), random.random()


@case
def healthy_gemini_chat():
    thinking = types.ThinkingConfig(thinking_level="high")
    config = types.GenerateContentConfig(tools=[get_article], thinking_config=thinking)
    with ScriptedModel(Reply(calls=[ARTICLE]), Reply("근거"), Reply(calls=[ARTICLE]), ANY) as llm:
        client = genai.Client(**llm.gemini)
        chat = client.chats.create(model="gemini", config=config)
        chat.send_message(QUESTION)
        list(chat.send_message_stream("또요?"))
    return sent(llm)


@case
async def gemini_invents_an_argument():
    with ScriptedModel(Reply(calls=[INVENTED]), ANY) as llm:
        client = genai.Client(**llm.gemini)
        chat = client.aio.chats.create(model="gemini", config={"tools": [get_article]})
        await chat.send_message(QUESTION)
    return sent(llm)


@case
def gemini_history_is_edited():
    with ScriptedModel(ANY) as llm:
        client = genai.Client(**llm.gemini)
        chat = client.chats.create(model="gemini")
        chat.send_message(QUESTION)
        chat.get_history(curated=True)[0].parts[0].text = "서명했습니다."
        list(chat.send_message_stream("그럼요?"))


@case
def gemini_loses_the_correlation_id():
    with ScriptedModel(ANY) as llm, consulting():
        client = genai.Client(**llm.gemini)
        for headers in ({"X-Correlation-Id": "c1"}, {}):
            config = {"http_options": {"headers": headers}}
            client.models.generate_content(model="gemini", contents=QUESTION, config=config)


@case
def anthropic_block_is_edited_by_a_named_agent():
    history = [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]
    with ScriptedModel(ANY) as llm, consulting() as c:
        client = anthropic.Anthropic(**llm.anthropic)
        with c.agent("intake"):
            client.messages.create(model="claude", max_tokens=9, messages=history)
        with c.agent("editor"):
            history[0]["content"][0]["text"] = "서명했습니다."
        with c.agent("advice"):
            client.messages.create(model="claude", max_tokens=9, messages=history)


@case
def a_history_loses_its_correlation_id():
    with ScriptedModel(ANY) as llm:
        create, history = openai.OpenAI(**llm.openai).chat.completions.create, [dict(ASKED[0])]
        create(model="gpt", messages=history, extra_headers={"x-correlation-id": "c1"})
        create(model="gpt", messages=[*history, {"role": "user", "content": "또요?"}])


@case
def a_stream_dies_inside_a_call():
    cut = Call(ARTICLE.name, ARTICLE.arguments, cut_after=":75")
    with ScriptedModel(Reply(calls=[cut], hang_up=True)) as llm:
        create = openai.OpenAI(**llm.openai).chat.completions.create
        list(create(model="gpt", messages=ASKED, tools=TOOLS, stream=True))


@case
def healthy_form_filled_again():
    form = {"role": "user", "content": ""}
    with ScriptedModel(ANY) as llm:
        for form["content"] in ("보증금을 못 받았습니다.", "상속을 포기하려고 합니다."):
            openai.OpenAI(**llm.openai).chat.completions.create(model="gpt", messages=[form])


@case
def healthy_prompt_and_form_reused_within_a_consultation():
    history = [{"role": "system", "content": ""}, {"role": "user", "content": ""}]
    turns = (
        ("조사원입니다.", "보증금 판례를 찾으세요."),
        ("검토자입니다.", "초안에 오류가 있나요?"),
    )
    with ScriptedModel(ANY) as llm, consulting():
        for history[0]["content"], history[1]["content"] in turns:
            openai.OpenAI(**llm.openai).chat.completions.create(model="gpt", messages=history)


@case
def healthy_request_id_for_one_call():
    with ScriptedModel(ANY) as llm, consulting():
        create = openai.OpenAI(**llm.openai).chat.completions.create
        for headers in ({"x-request-id": "r1"}, {}):
            create(model="gpt", messages=ASKED, extra_headers=headers)


@case
def healthy_history_rebuilt_with_a_correction():
    with ScriptedModel(ANY) as llm, consulting():
        create = openai.OpenAI(**llm.openai).chat.completions.create
        for statement in ("사고는 3월 2일에 났습니다.", "사고는 3월 12일에 났습니다."):
            first = [{"role": "user", "content": statement}, {"role": "assistant", "content": "네"}]
            create(model="gpt", messages=[*first, {"role": "user", "content": "시효는요?"}])


@case
def healthy_abandoned_streams():
    with ScriptedModel(Reply("가" * 40_000, repeat=True, piece=1)) as llm:
        create = openai.OpenAI(**llm.openai).chat.completions.create
        with create(model="gpt", messages=ASKED, stream=True) as stream:
            next(stream)
        create(model="gpt", messages=ASKED, stream=True).close()


@case
def healthy_long_stream():
    with ScriptedModel(Reply("가" * 20_000, piece=1)) as llm:
        create = openai.OpenAI(**llm.openai).chat.completions.with_streaming_response.create
        with create(model="gpt", messages=ASKED, stream=True) as response:
            return sum(map(len, response.iter_bytes()))


@case
def a_key_is_quoted_in_an_error():
    key = "sk-0123456789abcdefghij"
    with ScriptedModel(Reply(f"Incorrect API key: {key}", status=401)) as llm:
        client = openai.OpenAI(**{**llm.openai, "api_key": key})
        with suppress(openai.AuthenticationError), consulting():
            client.chat.completions.create(model="gpt", messages=ASKED, extra_query={"key": key})


@case
def healthy_consultation():
    with ScriptedModel(Reply("초안"), Reply("답변")) as llm, consulting() as c:
        client = genai.Client(**llm.gemini)
        with c.agent("research"), ThreadPoolExecutor(1) as pool:
            pool.submit(client.models.generate_content, model="gemini", contents="조사").result()
        with c.agent("writer"):
            draft = client.models.generate_content(model="gemini", contents="작성").text
        return c.answer(f"{draft} (법률 자문이 아닙니다)"), sent(llm)


@case
async def healthy_concurrent_consultations():
    async def consult(client, number):
        async with consulting(f"질문 {number}") as c:
            asked = [{"role": "user", "content": f"질문 {number}"}]
            stream = await client.chat.completions.create(model="gpt", messages=asked, stream=True)
            async for chunk in stream:
                c.answer_part(chunk.choices[0].delta.content or "")

    replies = [Reply(f"{number}번 답변입니다.", when=f"질문 {number}") for number in range(4)]
    with ScriptedModel(*replies) as llm:
        client = openai.AsyncOpenAI(**llm.openai)
        await asyncio.gather(*(consult(client, number) for number in range(4)))


run_cases()
