"""Graphs that edit a message, and graphs that only seem to."""

import asyncio
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_model
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, Send

import lextrace
from tests.sdk.recorder.apps.graph_cases.parts import (
    ANY,
    ARTICLE,
    STATEMENT,
    agent_run,
    blocks,
    claude,
    get_article,
    gpt,
    idle,
    in_sequence,
    rewrite,
    side_by_side,
    text,
)
from tests.support.cases import case, sent
from tests.support.llm import Call, Reply, ScriptedModel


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
