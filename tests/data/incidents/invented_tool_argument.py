"""The model passes an `as_of` date the tool does not have; it is dropped and today's text comes
back.
"""

from gateway import GPT, Call, Gateway, Reply, report
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

received: list[dict[str, object]] = []


@tool
def lookup_statute(law: str, article: int) -> str:
    """Return the current text of one article of a statute."""
    received.append({"law": law, "article": article})
    return "사람은 19세로 성년에 이르게 된다."


lookup = Call("lookup_statute", {"law": "민법", "article": 4, "as_of": "2010-03-01"})
with Gateway(Reply(calls=[lookup]), Reply("2010년에도 19세면 성년이었습니다.")) as gateway:
    agent = create_agent(ChatOpenAI(model=GPT, **gateway.openai), [lookup_statute])
    result = agent.invoke(
        {"messages": [HumanMessage("2010년에 19세였던 제가 맺은 계약은 유효합니까?")]}
    )

report(model_meant=lookup.args, tool_received=received, tool_status=result["messages"][2].status)
