"""The matter's correlation id lives in a ContextVar, so the call made on a worker thread goes out
without it.
"""

from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

correlation_id: ContextVar[str | None] = ContextVar("correlation_id", default=None)

with Gateway(Reply("임금 체불 사건입니다."), Reply("노동청에 진정서를 제출합니다.")) as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)

    def ask(state: MessagesState, config: RunnableConfig) -> AIMessage:
        value = correlation_id.get()
        return model.invoke(
            state["messages"], config, extra_headers={"x-correlation-id": value} if value else {}
        )

    def intake(state: MessagesState, config: RunnableConfig) -> MessagesState:
        return {"messages": [ask(state, config)]}

    def draft(state: MessagesState, config: RunnableConfig) -> MessagesState:
        with ThreadPoolExecutor(1) as pool:
            return {"messages": [pool.submit(ask, state, config).result()]}

    graph = (
        StateGraph(MessagesState).add_sequence([intake, draft]).add_edge(START, "intake").compile()
    )
    correlation_id.set("matter-2026-0412")
    graph.invoke({"messages": [HumanMessage("석 달째 월급을 받지 못했습니다.")]})

report(
    correlation_ids_sent=[request.headers.get("x-correlation-id") for request in gateway.requests]
)
