"""In-place bookkeeping that changes no meaning: the reducer assigns ids and a node adds
cache_control.
"""

from gateway import CLAUDE, Gateway, Reply, report
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "첨부한 임대차계약서의 특약을 검토해 주십시오."
instruction = HumanMessage(
    "불리한 조항만 짚어 주십시오."
)  # sent with no id; the reducer gives it one afterwards

with Gateway(Reply("원상회복 특약이 임차인에게 불리합니다.")) as gateway:
    model = ChatAnthropic(model=CLAUDE, max_tokens=1024, **gateway.anthropic)

    def mark_cacheable(state: MessagesState) -> None:
        block = state["messages"][0].content[-1]
        assert isinstance(block, dict)
        block["cache_control"] = {"type": "ephemeral"}

    def review(state: MessagesState) -> MessagesState:
        return {"messages": [instruction, model.invoke([*state["messages"], instruction])]}

    graph = (
        StateGraph(MessagesState)
        .add_sequence([mark_cacheable, review])
        .add_edge(START, "mark_cacheable")
        .compile()
    )
    statement = HumanMessage([{"type": "text", "text": STATEMENT}])
    graph.invoke({"messages": [statement]})

report(
    statement_changed=statement.text != STATEMENT,
    ids_assigned=None not in (statement.id, instruction.id),
    cache_control_sent="cache_control" in gateway.requests[0].body["messages"][0]["content"][0],
)
