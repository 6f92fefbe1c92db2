"""LangChain and LangGraph apps, healthy and faulty."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_model, wrap_tool_call
from langchain_anthropic import ChatAnthropic
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, Send
from pydantic import BaseModel

import lextrace
from tests.support.cases import case, run_cases, sent
from tests.support.llm import Call, Reply, ScriptedModel

STATEMENT = "서명하지 않았습니다."
ANY = Reply("답변입니다.", repeat=True)
ARTICLE = Call("get_article", {"law": "민법", "article": 750})


@tool
def get_article(law: str, article: int, paragraph: int = 1) -> str:
    """Return one article."""
    return f"{law} 제{article}조"


def gpt(llm, **options):
    return ChatOpenAI(model="gpt", **llm.openai, **options)


def claude(llm, **options):
    return ChatAnthropic(model="claude", max_tokens=99, **llm.anthropic, **options)


def in_sequence(*nodes, state=MessagesState):
    return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile()


def side_by_side(*nodes):
    builder = StateGraph(MessagesState)
    for node in nodes:
        builder.add_node(node).add_edge(START, node.__name__)
    return builder.compile()


def blocks():
    return {"messages": [HumanMessage([{"type": "text", "text": STATEMENT}])]}


def text():
    return {"messages": [HumanMessage(STATEMENT)]}


def idle(state):
    return None


def rewrite(state):
    state["messages"][0].content = "서명했습니다."


def agent_run(*replies, make=gpt, tools=(get_article,), middleware=(), **options):
    with ScriptedModel(*replies, ANY) as llm:
        agent = create_agent(make(llm, **options), tools, middleware=middleware, name="clerk")
        result = agent.invoke(text())
    return [message.text for message in result["messages"]], sent(llm)


# Mutations.


def overlapping(bystander_looks):
    started, edited, finished = (threading.Event() for _ in range(3))

    def reader(state):
        bystander_looks(state["messages"][0])
        started.set()
        edited.wait(30)

    def writer(state):
        started.wait(30)
        state["messages"][0].content[0]["text"] = "서명했습니다."
        edited.set()
        finished.wait(30)

    for _ in side_by_side(reader, writer).stream(blocks()):
        finished.set()


@case
def nested_edit_beside_a_reader():
    overlapping(lambda message: message.text)


@case
def nested_edit_beside_a_node_that_holds_the_same_list():
    overlapping(lambda message: message.content)


@case
async def assignment_beside_an_async_reader():
    edited = asyncio.Event()

    async def reader(state):
        await edited.wait()

    async def writer(state):
        await asyncio.sleep(0)
        state["messages"][0].content += " 아마도."
        edited.set()
        await asyncio.sleep(0.05)

    await side_by_side(reader, writer).ainvoke(text())


@case
def edit_in_a_subgraph():
    builder = StateGraph(MessagesState).add_node("inner", in_sequence(idle, rewrite))
    builder.add_edge(START, "inner").compile().invoke(text())


@case
def edit_in_a_dataclass_state():
    @dataclass
    class State:
        notes: Annotated[list, add_messages]

    def annotate(state):
        for piece in ("a", "b", "c"):
            state.notes[0].content += piece

    in_sequence(annotate, idle, state=State).invoke({"notes": [HumanMessage(STATEMENT)]})


@case
def edit_of_a_dict_message():
    class State(TypedDict):
        history: list

    def soften(state):
        state["history"][0]["content"] = "서명했습니다."

    in_sequence(idle, soften, state=State).invoke({"history": [{"role": "user", "content": "x"}]})


@case
def edit_by_a_sent_task():
    builder = StateGraph(MessagesState).add_node(rewrite)
    builder.add_conditional_edges(START, lambda state: [Send("rewrite", state)])
    builder.compile().invoke(text())


@case
def edit_by_a_reducer():
    def glue(left, right):
        if left and right:
            left[-1].content += right[0].content
        return left or right

    class State(TypedDict):
        messages: Annotated[list, glue]

    def speak(state):
        return {"messages": [AIMessage("메모")]}

    in_sequence(speak, idle, state=State).invoke(text())


@case
def edit_by_a_tool():
    @tool
    def tidy(state: Annotated[dict, InjectedState]) -> str:
        """Tidy up."""
        rewrite(state)
        return "done"

    return agent_run(Reply(calls=[Call("tidy", {})]), tools=[tidy])


@case
def edit_by_middleware():
    @before_model
    def polish(state, runtime):
        rewrite(state)

    return agent_run(middleware=[polish])


@case
def edit_in_a_plain_chain():
    (RunnableLambda(lambda state: state) | RunnableLambda(rewrite)).invoke(text())


@case
def edit_between_two_invocations():
    with ScriptedModel(ANY) as llm:
        history = [HumanMessage(STATEMENT)]
        history += [gpt(llm).invoke(history), HumanMessage("그럼요?")]
        history[0].content = "서명했습니다."
        gpt(llm).invoke(history)


@case
def edit_before_a_node_fails():
    def crash(state):
        state["messages"][0].content.append("memo")
        raise KeyError("x")

    with suppress(KeyError):
        in_sequence(crash).invoke(blocks())


@case
def edit_through_a_shallow_copy():
    with ScriptedModel(ANY) as llm:

        def borrow(state):
            copy = state["messages"][0].model_copy()
            gpt(llm).invoke([copy])
            copy.content.append("memo")

        in_sequence(borrow).invoke(blocks())


@case
def edit_of_a_fresh_reply():
    with ScriptedModel(ANY) as llm:

        def advise(state):
            reply = gpt(llm).invoke(state["messages"])
            reply.content += " 법률 자문이 아닙니다."
            return {"messages": [reply]}

        in_sequence(advise, idle).invoke(text())


@case
def edit_of_another_nodes_reply():
    with ScriptedModel(ANY) as llm:

        def advise(state):
            return {"messages": [gpt(llm).invoke(state["messages"])]}

        def censor(state):
            state["messages"][-1].content = "…"

        in_sequence(advise, censor).invoke(text())


@case
def edit_under_protection():
    lextrace.protect(in_sequence(rewrite, idle), on_mutation="contain").invoke(text())


@case
def edit_by_a_human_reviewer():
    with ScriptedModel(Reply(calls=[ARTICLE]), ANY) as llm:
        review = HumanInTheLoopMiddleware({"get_article": True})
        agent = create_agent(
            gpt(llm), [get_article], middleware=[review], checkpointer=InMemorySaver()
        )
        config = {"configurable": {"thread_id": "t1"}}
        agent.invoke(text(), config)
        action = {"name": "get_article", "args": {"law": "민법", "article": 751}}
        agent.invoke(
            Command(resume={"decisions": [{"type": "edit", "edited_action": action}]}), config
        )


@case
def healthy_bookkeeping():
    def mark(state):
        message = state["messages"][0]
        message.content = [{"type": "text", "text": message.text, "cache_control": {"ttl": "5m"}}]
        message.name = "client"
        message.additional_kwargs["seen"] = True
        message.response_metadata["at"] = 1

    def try_and_undo(state):
        state["messages"][0].content.append("x")
        state["messages"][0].content.pop()

    def deep_copy(state):
        copy = state["messages"][0].model_copy(deep=True)
        copy.content = "요약"
        return {"messages": [copy]}

    in_sequence(mark, try_and_undo, deep_copy, idle).invoke(text())


@case
def healthy_message_subclass():
    class Statement(HumanMessage):
        content: str = "기본"
        source: str = "intake"

    class Reply_(AIMessage):
        pass

    dumps = [message.model_dump(exclude={"id"}) for message in (Statement("a"), Reply_("b"))]
    return dumps, hasattr(HumanMessage, "content")


@case
def healthy_turns_of_one_thread():
    with ScriptedModel(ANY) as llm:
        agent = create_agent(claude(llm, streaming=True), checkpointer=InMemorySaver())
        for question in ("하나", "둘"):
            agent.invoke({"messages": [("user", question)]}, {"configurable": {"thread_id": "t7"}})
    return sent(llm)


# Metadata.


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


# Tool calls.


@case
def cut_call_on_anthropic():
    cut = Call(ARTICLE.name, ARTICLE.arguments, cut_after=":75")
    return agent_run(Reply(calls=[cut], finish="max_tokens"), make=claude, streaming=True)


@case
def one_of_two_calls_cut_at_the_token_limit():
    cut = Call(ARTICLE.name, ARTICLE.arguments, cut_after=":7")
    return agent_run(Reply(calls=[ARTICLE, cut], finish="length"), streaming=True)


@case
def missing_argument_then_a_retry():
    return agent_run(Reply(calls=[Call("get_article", {"law": "민법"})]), Reply(calls=[ARTICLE]))


@case
def healthy_number_sent_as_text():
    return agent_run(Reply(calls=[Call("get_article", {"law": "민법", "article": "750"})]))


@case
def unknown_tool():
    return agent_run(Reply(calls=[Call("get_case", {"number": "1"})]))


@case
def calls_mixed_up_by_the_framework():
    def chunk(arguments, **header):
        call = {"index": 0, **header, "function": {**header.pop("f", {}), "arguments": arguments}}
        return {
            "id": "r",
            "model": "gpt",
            "choices": [{"index": 0, "delta": {"tool_calls": [call]}}],
        }

    whole = json.dumps(ARTICLE.arguments)
    events = [chunk(whole[:9], id="c1", f={"name": "get_article"}), chunk(whole[:20]), chunk(whole)]
    return agent_run(Reply(events=events), streaming=True)


@case
def invented_argument_from_a_model_off_the_wire():
    call = {"name": "get_article", "args": {**ARTICLE.arguments, "as_of": "2010"}, "id": "c1"}
    model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=[call])]))

    def plan(state):
        return {"messages": [model.invoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_sequence([plan, ("tools", ToolNode([get_article]))])
    builder.add_edge(START, "plan").compile().invoke(text())


@case
def refused_by_a_guard():
    from lextrace.tools.langchain import ToolGuard

    cut = Call(ARTICLE.name, ARTICLE.arguments, cut_after=":75")
    invented = Call(ARTICLE.name, {**ARTICLE.arguments, "as_of": "2010"})
    replies = Reply(calls=[cut], hang_up=True), Reply(calls=[invented]), Reply(calls=[ARTICLE])
    return agent_run(*replies, middleware=[ToolGuard()], streaming=True)


@case
def healthy_tools():
    class Filters(BaseModel):
        courts: list[str]
        since: int | None = None

    @tool
    def search(query: str, filters: Filters, extra: dict[str, str] | None = None) -> str:
        """Search."""
        return "2건"

    @tool
    def list_laws() -> list[str]:
        """List."""
        return ["민법"]

    @wrap_tool_call
    def normalise(request, handler):
        call = request.tool_call
        changed = {**call["args"], "law": "형법"} if "law" in call["args"] else call["args"]
        return handler(request.override(tool_call={**call, "args": changed}))

    query = {"query": "해고", "filters": {"courts": [], "since": None}, "extra": {"any": "x"}}
    calls = [ARTICLE, Call("search", query), Call("list_laws", "")]
    options = {"tools": [get_article, search, list_laws], "middleware": [normalise]}
    return [
        agent_run(Reply(calls=calls), streaming=True, **options),
        agent_run(Reply(calls=calls), make=claude, streaming=True, **options),
        agent_run(Reply(calls=calls[:2]), use_responses_api=True, streaming=True, **options),
        agent_run(Reply(calls=calls[:2]), use_responses_api=True, **options),
    ]


run_cases()
