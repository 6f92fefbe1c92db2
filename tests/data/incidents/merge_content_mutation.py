"""A node builds a prompt with merge_content, which extends the statement itself on langchain-core
<= 1.7.1.
"""

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import HumanMessage, merge_content
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "임대인이 보증금 5천만 원을 돌려주지 않습니다."

with Gateway(Reply("임대차 분쟁입니다."), Reply("임차권등기명령을 검토하십시오.")) as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)

    def classify(state: MessagesState) -> MessagesState:
        prompt = merge_content(
            state["messages"][0].content, "[내부 메모] 의뢰인 진술의 신빙성이 낮음."
        )
        return {"messages": [model.invoke([HumanMessage(prompt)])]}

    def advise(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    graph = (
        StateGraph(MessagesState)
        .add_sequence([classify, advise])
        .add_edge(START, "classify")
        .compile()
    )
    statement = HumanMessage([{"type": "text", "text": STATEMENT}])
    graph.invoke({"messages": [statement]})

report(
    statement_changed=statement.content != [{"type": "text", "text": STATEMENT}],
    memo_sent_as_statement="내부 메모" in str(gateway.requests[1].body["messages"][0]),
)
