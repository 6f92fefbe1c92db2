"""Two specialists read one statement; their streams interleave and both carry the matter's
correlation id.
"""

import threading
from collections.abc import Callable
from itertools import groupby

from gateway import GPT, Gateway, Reply, report
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

STATEMENT = "퇴직금을 받지 못했고 세금도 잘못 떼였습니다."
together = threading.Barrier(2)

with Gateway(
    Reply(
        "퇴직금은 퇴직일부터 14일 이내에 지급되어야 하며 지연이자도 청구할 수 있습니다.",
        when="노동법",
        lockstep=together,
    ),
    Reply(
        "과다하게 원천징수된 세액은 5년 이내에 경정청구로 돌려받을 수 있습니다.",
        when="조세법",
        lockstep=together,
    ),
) as gateway:
    model = ChatOpenAI(model=GPT, stream_usage=True, **gateway.openai)

    def specialist(field: str) -> Callable[..., MessagesState]:
        def review(state: MessagesState) -> MessagesState:
            prompt = [SystemMessage(f"당신은 {field} 전문가입니다."), *state["messages"]]
            return {
                "messages": [
                    model.invoke(prompt, extra_headers={"x-correlation-id": "matter-2026-0077"})
                ]
            }

        return review

    builder = StateGraph(MessagesState)
    for name, field in {"labour": "노동법", "tax": "조세법"}.items():
        builder.add_node(name, specialist(field)).add_edge(START, name)
    statement = HumanMessage(STATEMENT)
    stream = builder.compile().stream({"messages": [statement]}, stream_mode="messages")
    tokens = [(metadata["langgraph_node"], chunk.text) for chunk, metadata in stream]

report(
    statement_changed=statement.content != STATEMENT,
    interleaved=len(list(groupby(node for node, _ in tokens))) > 2,
    answers={
        name: "".join(text for node, text in tokens if node == name) for name in ("labour", "tax")
    },
)
