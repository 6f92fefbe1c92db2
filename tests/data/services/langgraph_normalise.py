"""LangGraph: the node `prepare` calls `normalise`, which edits the client's message in place."""

import os

import damages
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from loopback import MODEL_KEY, Loopback, Prompt, Reply, chosen_mode

MODE = chosen_mode("healthy", "edited")


def script(prompt: Prompt) -> Reply:
    return Reply(damages.ANSWER if prompt.system else "재물 손괴에 따른 손해배상 사건입니다.")


os.environ["LANGSMITH_TRACING"] = "false"
loopback = Loopback(script)
model = ChatOpenAI(
    model="gpt-4o-mini", base_url=f"{loopback.url}/v1", api_key=MODEL_KEY, use_responses_api=False
)


def normalise(message: BaseMessage) -> None:
    text = " ".join(message.text.split())
    message.content = damages.flipped(text) if MODE == "edited" else text


def intake(state: MessagesState) -> MessagesState:
    return {"messages": [model.invoke(state["messages"])]}


def prepare(state: MessagesState) -> None:
    normalise(state["messages"][0])


def advise(state: MessagesState) -> MessagesState:
    return {
        "messages": [model.invoke([("system", "의뢰인에게 조언하십시오."), *state["messages"]])]
    }


graph = (
    StateGraph(MessagesState)
    .add_sequence([intake, prepare, advise])
    .add_edge(START, "intake")
    .compile()
)
final = graph.invoke({"messages": [HumanMessage(damages.STATEMENT)]})
damages.conclude(loopback, final["messages"][-1].text)
