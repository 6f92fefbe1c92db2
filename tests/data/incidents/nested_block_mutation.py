"""An async node edits a list deep in the arguments of an earlier, already answered tool call."""

import asyncio

from gateway import GPT, Call, Gateway, Reply, report
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

searched: list[str] = []


@tool
async def search_precedents(query: str, filters: dict[str, list[str]]) -> str:
    """Search court decisions."""
    searched.extend(filters["courts"])
    return "관련 판결 2건"


search = Call("search_precedents", {"query": "부당해고", "filters": {"courts": ["서울고등법원"]}})
with Gateway(Reply(calls=[search]), Reply("구제신청은 3개월 안에 해야 합니다.")) as gateway:
    model = ChatOpenAI(model=GPT, streaming=True, **gateway.openai).bind_tools([search_precedents])

    async def research(state: MessagesState) -> MessagesState:
        return {"messages": [await model.ainvoke(state["messages"])]}

    async def widen_search(state: MessagesState) -> None:
        request = state["messages"][1]
        assert isinstance(request, AIMessage)
        request.tool_calls[0]["args"]["filters"]["courts"].append("대법원")

    async def advise(state: MessagesState) -> MessagesState:
        return {"messages": [await model.ainvoke(state["messages"])]}

    tools = ToolNode([search_precedents])
    builder = StateGraph(MessagesState).add_sequence(
        [research, ("tools", tools), widen_search, advise]
    )
    graph = builder.add_edge(START, "research").compile()
    result = asyncio.run(
        graph.ainvoke({"messages": [HumanMessage("문자 한 통으로 해고되었습니다.")]})
    )

recorded = result["messages"][1].tool_calls[0]["args"]["filters"]["courts"]
report(history_changed=recorded != searched, courts_searched=searched, courts_in_history=recorded)
