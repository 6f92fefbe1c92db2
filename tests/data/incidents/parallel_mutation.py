"""Two nodes run side by side and one edits the statement; the bystander starts before the edit and
ends first.
"""

import threading

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "동업자가 회사 자금 3억 원을 빌려 갔습니다."
started, edited, finished = threading.Event(), threading.Event(), threading.Event()

with Gateway(
    Reply("대여금 반환을 청구할 수 있습니다."), Reply("업무상횡령죄를 검토합니다.")
) as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)

    def civil_review(state: MessagesState) -> MessagesState:
        started.set()
        edited.wait(10)
        return {"messages": [model.invoke(state["messages"])]}

    def criminal_review(state: MessagesState) -> MessagesState:
        started.wait(10)
        message = state["messages"][0]
        message.content = message.text.replace("빌려 갔습니다", "횡령했습니다")
        edited.set()
        finished.wait(10)
        return {"messages": [model.invoke(state["messages"])]}

    builder = StateGraph(MessagesState).add_node(civil_review).add_node(criminal_review)
    graph = builder.add_edge(START, "civil_review").add_edge(START, "criminal_review").compile()
    statement = HumanMessage(STATEMENT)
    finish_order: list[str] = []
    for update in graph.stream({"messages": [statement]}, stream_mode="updates"):
        finish_order += update
        finished.set()

report(
    statement_changed=statement.content != STATEMENT,
    statement=statement.content,
    finish_order=finish_order,
)
