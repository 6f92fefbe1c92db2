"""The middle node of three assigns to the content of the client's message."""

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "제가 신호를 위반한 것 같기도 합니다."

with Gateway(Reply("교통사고 사건입니다."), Reply("과실 비율을 다투기 어렵습니다.")) as gateway:
    model = ChatOpenAI(model=GPT, streaming=True, **gateway.openai)

    def intake(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    def normalise(state: MessagesState) -> None:
        message = state["messages"][0]
        message.content = message.text.replace("위반한 것 같기도 합니다", "위반했습니다")

    def advise(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    graph = (
        StateGraph(MessagesState)
        .add_sequence([intake, normalise, advise])
        .add_edge(START, "intake")
        .compile()
    )
    statement = HumanMessage(STATEMENT)
    graph.invoke({"messages": [statement]})

report(statement_changed=statement.content != STATEMENT, statement=statement.content)
