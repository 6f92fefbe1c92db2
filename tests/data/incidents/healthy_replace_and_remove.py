"""History is edited the declared way: a new message under the same id, then a RemoveMessage."""

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import HumanMessage, RemoveMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "사고는 3월 2일에 났습니다."

with Gateway(
    Reply("사고 날짜를 확인해 주십시오."), Reply("소멸시효는 3월 12일을 기준으로 봅니다.")
) as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)

    def intake(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    def correct_date(state: MessagesState) -> MessagesState:
        return {
            "messages": [HumanMessage("사고는 3월 12일에 났습니다.", id=state["messages"][0].id)]
        }

    def drop_question(state: MessagesState) -> dict[str, list[RemoveMessage]]:
        return {"messages": [RemoveMessage(id=str(state["messages"][1].id))]}

    def advise(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_sequence([intake, correct_date, drop_question, advise])
    statement = HumanMessage(STATEMENT, id="statement")
    result = builder.add_edge(START, "intake").compile().invoke({"messages": [statement]})

report(
    statement_changed=statement.content != STATEMENT,
    history=[message.text for message in result["messages"]],
)
