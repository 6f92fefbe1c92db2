"""trim_messages sends the model a shorter history and leaves the stored one alone."""

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    HumanMessage,
    SystemMessage,
    trim_messages,
)
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

history: list[AnyMessage] = [
    SystemMessage("당신은 상속 상담 보조원입니다."),
    HumanMessage("아버지께서 지난달 돌아가셨습니다."),
    AIMessage("상속재산을 알고 계십니까?"),
    HumanMessage("재산보다 빚이 많습니다."),
]
before = [message.text for message in history]

with Gateway(
    Reply("한정승인이나 상속포기를 검토하십시오."), Reply("기한은 3개월입니다.")
) as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)

    def advise(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    def follow_up(state: MessagesState) -> MessagesState:
        messages = [*state["messages"], HumanMessage("기한은 언제까지입니까?")]
        recent = trim_messages(
            messages, max_tokens=4, token_counter=len, include_system=True, start_on="human"
        )
        return {"messages": [model.invoke(recent)]}

    graph = (
        StateGraph(MessagesState)
        .add_sequence([advise, follow_up])
        .add_edge(START, "advise")
        .compile()
    )
    graph.invoke({"messages": history})

report(
    history_changed=[message.text for message in history] != before,
    roles_sent=[
        [message["role"] for message in request.body["messages"]] for request in gateway.requests
    ],
)
