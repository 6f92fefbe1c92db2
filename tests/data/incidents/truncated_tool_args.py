"""The stream dies at `"article":75`; the partial JSON is repaired and article 75 is looked up
instead of 750.
"""

from gateway import GPT, Call, Gateway, Reply, report
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

received: list[dict[str, object]] = []


@tool
def lookup_statute(law: str, article: int) -> str:
    """Return the heading of one article of a statute."""
    received.append({"law": law, "article": article})
    return {75: "총회의 결의방법", 750: "불법행위의 내용"}[article]


lookup = Call("lookup_statute", {"law": "민법", "article": 750}, cut_after='"article":75')
with Gateway(Reply(calls=[lookup], hang_up=True), Reply("총회 결의가 필요합니다.")) as gateway:
    agent = create_agent(ChatOpenAI(model=GPT, streaming=True, **gateway.openai), [lookup_statute])
    agent.invoke({"messages": [HumanMessage("윗집 누수로 입은 손해를 배상받을 근거는?")]})

report(model_meant=lookup.args, tool_received=received)
