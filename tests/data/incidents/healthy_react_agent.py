"""A streaming ReAct agent makes two whole, valid tool calls; one leaves an optional argument to its
default.
"""

from typing import Literal

from gateway import GPT, Call, Gateway, Reply, report
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

STATEMENT = "윗집 누수로 입은 손해를 배상받을 근거는?"
received: list[dict[str, object]] = []


@tool
def lookup_statute(law: Literal["민법", "형법"], article: int, paragraph: int = 1) -> str:
    """Return the heading of one article of a statute."""
    received.append({"law": law, "article": article, "paragraph": paragraph})
    return {750: "불법행위의 내용", 766: "손해배상청구권의 소멸시효"}[article]


with Gateway(
    Reply(calls=[Call("lookup_statute", {"law": "민법", "article": 750})]),
    Reply(calls=[Call("lookup_statute", {"law": "민법", "article": 766, "paragraph": 2})]),
    Reply("민법 제750조에 따라 청구할 수 있습니다."),
) as gateway:
    model = ChatOpenAI(model=GPT, streaming=True, **gateway.openai)
    agent = create_agent(model, [lookup_statute], system_prompt="근거 조문을 확인하고 답하십시오.")
    statement = HumanMessage(STATEMENT)
    agent.invoke({"messages": [statement]})

report(statement_changed=statement.content != STATEMENT, tool_received=received)
