"""Agents whose tool calls are broken, invalid or sound."""

import json

from langchain.agents.middleware import wrap_tool_call
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel

from tests.sdk.recorder.apps.graph_cases.parts import ARTICLE, agent_run, claude, get_article, text
from tests.support.cases import case
from tests.support.llm import Call, Reply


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
