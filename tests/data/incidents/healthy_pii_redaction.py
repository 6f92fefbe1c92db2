"""PIIMiddleware swaps the statement for a redacted copy before the model sees it."""

from gateway import GPT, Gateway, Reply, report
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.messages import HumanMessage
from langchain_openai import ChatOpenAI

STATEMENT = (
    "주민등록번호는 000000-0000000 이고 메일은 hong@example.com 입니다. 개명을 신청하고 싶습니다."
)

with Gateway(Reply("주소지 가정법원에 개명허가를 신청하십시오.")) as gateway:
    redactors = [PIIMiddleware("email"), PIIMiddleware("resident_number", detector=r"\d{6}-\d{7}")]
    agent = create_agent(ChatOpenAI(model=GPT, **gateway.openai), middleware=redactors)
    statement = HumanMessage(STATEMENT)
    agent.invoke({"messages": [statement]})

report(
    statement_changed=statement.content != STATEMENT,
    statement_sent=gateway.requests[0].body["messages"][0]["content"],
)
