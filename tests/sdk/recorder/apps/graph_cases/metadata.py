"""Graphs that lose a field, and graphs that keep every one."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from langchain_anthropic import ChatAnthropic
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI

from tests.sdk.recorder.apps.graph_cases.parts import (
    ANY,
    ARTICLE,
    STATEMENT,
    get_article,
    gpt,
    in_sequence,
    text,
)
from tests.support.cases import case, sent
from tests.support.llm import Reply, ScriptedModel


@case
def usage_dropped_by_an_integration():
    class Forgetful(ChatOpenAI):
        def _stream(self, *args, **kwargs):
            for chunk in super()._stream(*args, **kwargs):
                chunk.message.usage_metadata = None
                yield chunk

    with ScriptedModel(ANY) as llm:
        list(Forgetful(model="gpt", stream_usage=True, **llm.openai).stream("질문"))


@case
def traceparent_dropped_on_a_thread_with_no_config():
    parent = {"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"}
    with ScriptedModel(ANY) as llm:

        def ask(state):
            gpt(llm).invoke("하나", extra_headers=parent)
            with ThreadPoolExecutor(1) as pool:
                pool.submit(gpt(llm).invoke, "둘").result()
            worker = threading.Thread(target=gpt(llm).invoke, args=["셋"])
            worker.start()
            worker.join()

        in_sequence(ask).invoke(text())
    return sent(llm)


@case
def own_field_dropped():
    with ScriptedModel(Reply("답", headers={"x-route": "seoul"})) as llm:
        gpt(llm).invoke("질문")


@case
def healthy_own_field():
    with ScriptedModel(Reply("답", headers={"x-route": "seoul"})) as llm:
        gpt(llm, include_response_headers=True).invoke("질문")


@case
async def healthy_metadata_on_every_path():
    routed = Reply("답", headers={"x-langsmith-gateway-metadata": '{"region":"kr"}'}, repeat=True)
    with ScriptedModel(routed) as llm:
        for key in ("lsv2_not-a-real-key", "another-key"):
            openai, anthropic = {**llm.openai, "api_key": key}, {**llm.anthropic, "api_key": key}
            thinking = {"type": "enabled", "budget_tokens": 1024}
            for model in (
                ChatOpenAI(model="gpt", reasoning_effort="low", stream_usage=True, **openai),
                ChatOpenAI(model="gpt", reasoning={"effort": "high"}, **openai),
                ChatOpenAI(model="gpt", reasoning_effort="low", use_responses_api=True, **openai),
                ChatOpenAI(model="gpt", extra_body={"reasoning_effort": "low"}, **openai),
                ChatAnthropic(model="claude", max_tokens=2000, reasoning_effort="low", **anthropic),
                ChatAnthropic(model="claude", max_tokens=2000, thinking=thinking, **anthropic),
            ):
                model.invoke("질문")
                list(model.stream("질문"))
                list(model.stream_events("질문", version="v3").text)
                await model.ainvoke("질문")
                [chunk async for chunk in model.astream("질문")]
    return sent(llm)


@case
def healthy_batch():
    with ScriptedModel(Reply("갑", when="one"), Reply("을", when="two")) as llm:
        gpt(llm).generate([[HumanMessage("one")], [HumanMessage("two")]])


@case
def healthy_retry_and_cancellation():
    busy = Reply("busy", status=429, headers={"retry-after-ms": "1"})
    with ScriptedModel(busy, Reply("답"), Reply(calls=[ARTICLE]), Reply("no", status=400)) as llm:
        model = ChatOpenAI(model="gpt", **llm.openai | {"max_retries": 1})

        def ask(state):
            model.invoke("하나", extra_headers={"x-correlation-id": "c1"})
            stream = model.bind_tools([get_article]).stream("둘")
            next(stream), next(stream), next(stream)
            stream.close()
            with suppress(Exception):
                model.invoke("셋")

        in_sequence(ask).invoke(text())


@case
def healthy_chain():
    with ScriptedModel(ANY) as llm:
        prompt = ChatPromptTemplate([SystemMessage("보조원"), ("user", "질문: {question}")])
        return "".join((prompt | gpt(llm) | StrOutputParser()).stream({"question": STATEMENT}))


@case
def healthy_model_of_the_apps_own():
    class Own(GenericFakeChatModel):
        pass

    return Own(messages=iter(["답"])).invoke(STATEMENT).text
