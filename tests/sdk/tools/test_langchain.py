import asyncio
import json
import subprocess
import sys
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, tools_condition
from pydantic import BaseModel

from lextrace.tools import RetriesExhaustedError, ToolInputValidator, corrections
from lextrace.tools.langchain import ToolGuard
from tests.support import wire
from tests.support.guard_events import guard_events
from tests.support.llm import Call, Reply, ScriptedModel
from tests.support.streams import chat, fragment

TORT = {"law": "민법", "article": 750}
QUESTION = {"messages": [("user", "손해배상의 근거는?")]}
GOOD = Reply(calls=[Call("get_article", TORT)])
CUT = Reply(calls=[Call("get_article", TORT, cut_after=":75")], hang_up=True)
INVENTED = Reply(calls=[Call("get_article", {**TORT, "as_of": "2010-03-01"})])
ANSWER = Reply("민법 제750조입니다.")


@pytest.fixture
def ran():
    return []


@pytest.fixture
def get_article(ran):
    @tool
    def get_article(law: str, article: int, state: Annotated[dict, InjectedState]) -> str:
        """Return one article of a statute."""
        ran.append({"law": law, "article": article})
        return "불법행위의 내용"

    return get_article


def openai(llm, **options):
    return ChatOpenAI(model="m", **{"streaming": True, **options}, **llm.openai)


MODELS = {
    "chat": openai,
    "unstreamed": lambda llm: openai(llm, streaming=False),
    "blocks": lambda llm: openai(llm, output_version="v1"),
    "responses": lambda llm: openai(llm, use_responses_api=True),
    "anthropic": lambda llm: ChatAnthropic(
        model="m", max_tokens=99, streaming=True, **llm.anthropic
    ),
}
RUNS = {
    "invoke": lambda agent: agent.invoke(QUESTION),
    "ainvoke": lambda agent: asyncio.run(agent.ainvoke(QUESTION)),
    "messages": lambda agent: list(agent.stream(QUESTION, stream_mode="messages")),
    "events": lambda agent: agent.stream_events(QUESTION, version="v3").output,
}


def test_without_the_guard_langchain_looks_up_the_wrong_article(get_article, ran):
    with ScriptedModel(CUT, ANSWER) as llm:
        create_agent(openai(llm), [get_article]).invoke(QUESTION)
    assert ran == [{"law": "민법", "article": 75}]


@pytest.mark.parametrize(
    ("model", "run"), [*((m, "invoke") for m in MODELS), *(("chat", r) for r in list(RUNS)[1:])]
)
def test_a_cut_call_is_refused_and_the_retry_runs(get_article, ran, model, run):
    with ScriptedModel(CUT, GOOD, ANSWER) as llm:
        RUNS[run](create_agent(MODELS[model](llm), [get_article], middleware=[ToolGuard()]))
    assert ran == [TORT]
    retry = json.dumps(llm.requests[1].body)
    assert "cut off" in retry
    assert ":75" not in retry.replace(" ", "")


@pytest.mark.parametrize("run", ["invoke", "events"])
def test_a_call_cut_before_its_first_argument_is_not_taken_for_an_empty_one(ran, run):
    @tool
    def delete_drafts(matter: str = "all") -> str:
        """Delete the drafts of one matter."""
        ran.append(matter)
        return "deleted"

    nothing = [Call("delete_drafts", "")]
    with ScriptedModel(Reply(calls=nothing, hang_up=True), Reply(calls=nothing), ANSWER) as llm:
        RUNS[run](create_agent(openai(llm), [delete_drafts], middleware=[ToolGuard()]))
    assert ran == ["all"]
    assert "cut off" in llm.requests[1].body["messages"][-1]["content"]


def test_refusal_retry_and_success_are_reported(get_article, ran):
    with ScriptedModel(INVENTED, GOOD, ANSWER) as llm, guard_events() as events:
        result = create_agent(openai(llm), [get_article], middleware=[ToolGuard()]).invoke(QUESTION)
    assert ran == [TORT]
    assert result["messages"][2].status == "error"
    assert llm.requests[1].body["messages"][-1]["content"] == events[0]["message"]
    assert [(e["action"], e["call_id"], e["attempt"], e.get("field")) for e in events] == [
        ("refused", "call_1_0", 1, "as_of"),
        ("accepted", "call_2_0", 2, None),
    ]


def test_a_whole_call_runs_beside_a_cut_one(get_article, ran):
    both = Reply(calls=[*GOOD.calls, *CUT.calls], finish="length")
    with ScriptedModel(both, ANSWER) as llm:
        create_agent(openai(llm), [get_article], middleware=[ToolGuard()]).invoke(QUESTION)
    assert ran == [TORT]


def test_a_call_that_langchain_garbles_is_recovered(get_article, ran):
    text = json.dumps(TORT)
    events = [chat(role="assistant"), fragment(text[:-2], id="a", name="get_article")]
    events += [fragment(text), chat("tool_calls")]
    with ScriptedModel(Reply(events=events), ANSWER) as llm, guard_events() as reported:
        create_agent(openai(llm), [get_article], middleware=[ToolGuard()]).invoke(QUESTION)
    assert ran == [TORT]
    assert [event["faults"] for event in reported] == ["cumulative_arguments"]


def test_retries_are_bounded_and_a_turn_is_one_attempt(get_article, ran):
    wrong = Reply(calls=[*INVENTED.calls] * 3, repeat=True)
    with ScriptedModel(wrong) as llm, pytest.raises(RetriesExhaustedError, match="as_of"):
        create_agent(openai(llm), [get_article], middleware=[ToolGuard()]).invoke(QUESTION)
    assert (len(llm.requests), ran) == (3, [])


def test_a_success_gives_the_retries_back(get_article, ran):
    with ScriptedModel(INVENTED, GOOD, CUT, GOOD, ANSWER) as llm:
        guard = ToolGuard(max_retries=1)
        create_agent(openai(llm), [get_article], middleware=[guard]).invoke(QUESTION)
    assert ran == [TORT, TORT]


def test_declared_corrections_reach_the_tool_but_not_the_history(get_article, ran):
    fixes = {"article": [corrections.article, corrections.integer]}
    guard = ToolGuard({"get_article": ToolInputValidator.from_tool(get_article, corrections=fixes)})
    sent = {"law": "민법", "article": "제750조"}
    with ScriptedModel(Reply(calls=[Call("get_article", sent)]), ANSWER) as llm:
        result = create_agent(openai(llm), [get_article], middleware=[guard]).invoke(QUESTION)
    assert (ran, result["messages"][1].tool_calls[0]["args"]) == ([TORT], sent)


def test_a_cut_structured_answer_is_asked_for_again():
    class Basis(BaseModel):
        law: str
        article: int

    cut = Reply(calls=[Call("Basis", TORT, cut_after=":75")], hang_up=True)
    with ScriptedModel(cut, Reply(calls=[Call("Basis", TORT)])) as llm:
        answer = ToolStrategy(Basis)
        agent = create_agent(openai(llm), response_format=answer, middleware=[ToolGuard()])
        assert agent.invoke(QUESTION)["structured_response"] == Basis(**TORT)


def test_a_tool_node_remembers_a_cut_call_across_a_checkpoint(get_article, ran):
    def graph(llm, saver):
        guard = ToolGuard()
        model = guard.model(openai(llm).bind_tools([get_article]))
        builder = StateGraph(MessagesState)
        builder.add_node("model", lambda state: {"messages": model.invoke(state["messages"])})
        builder.add_node("tools", guard.tool_node([get_article]))
        builder.add_edge(START, "model").add_edge("tools", "model")
        builder.add_conditional_edges("model", tools_condition)
        return builder.compile(checkpointer=saver)

    saver, thread = InMemorySaver(), {"configurable": {"thread_id": "1"}}
    with ScriptedModel(CUT, INVENTED, GOOD, ANSWER) as llm:
        graph(llm, saver).invoke(QUESTION, thread, interrupt_before=["tools"])
        messages = graph(llm, saver).invoke(None, thread)["messages"]
    assert ran == [TORT]
    assert "cut off" in messages[2].text
    assert "as_of" in messages[4].text


def test_the_truncation_incident_no_longer_looks_up_article_75(data):
    folder = data / "incidents"
    source = (folder / "truncated_tool_args.py").read_text(encoding="utf-8")
    guarded = source.replace("[lookup_statute])", "[lookup_statute], middleware=[ToolGuard()])")
    program = f"from lextrace.tools.langchain import ToolGuard\n{guarded}"
    output = subprocess.check_output([sys.executable, "-Bc", program], cwd=folder)
    assert json.loads(output)["tool_received"] == []


@pytest.mark.parametrize("model", ["chat", "blocks", "responses", "anthropic", "unstreamed"])
def test_a_healthy_run_is_left_as_it_is(get_article, model):
    @tool
    def list_laws() -> str:
        """List the statutes."""
        return "민법"

    def requests(*middleware):
        calls = [*GOOD.calls, Call("list_laws", {})]
        with ScriptedModel(Reply("찾아봅니다.", calls), ANSWER) as llm:
            tools = [get_article, list_laws]
            create_agent(MODELS[model](llm), tools, middleware=middleware).invoke(QUESTION)
        return [request.body for request in llm.requests]

    with guard_events() as events:
        assert requests(ToolGuard()) == requests()
    assert events == []


def test_a_search_that_the_provider_ran_itself_is_not_refused(get_article):
    _, events = wire.anthropic(Reply(calls=[Call("web_search", {"query": "누수"})]), 1, "m")
    events[1]["content_block"]["type"] = "server_tool_use"
    with ScriptedModel(Reply(events=events)) as llm:
        agent = create_agent(MODELS["anthropic"](llm), [get_article], middleware=[ToolGuard()])
        assert agent.invoke(QUESTION)["messages"][-1].tool_calls == []
