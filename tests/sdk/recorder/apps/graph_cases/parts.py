"""Models, nodes and graphs that the cases are built from."""

from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

from tests.support.cases import sent
from tests.support.llm import Call, Reply, ScriptedModel

STATEMENT = "서명하지 않았습니다."
ANY = Reply("답변입니다.", repeat=True)
ARTICLE = Call("get_article", {"law": "민법", "article": 750})


@tool
def get_article(law: str, article: int, paragraph: int = 1) -> str:
    """Return one article."""
    return f"{law} 제{article}조"


def gpt(llm, **options):
    return ChatOpenAI(model="gpt", **llm.openai, **options)


def claude(llm, **options):
    return ChatAnthropic(model="claude", max_tokens=99, **llm.anthropic, **options)


def in_sequence(*nodes, state=MessagesState):
    return StateGraph(state).add_sequence(nodes).add_edge(START, nodes[0].__name__).compile()


def side_by_side(*nodes):
    builder = StateGraph(MessagesState)
    for node in nodes:
        builder.add_node(node).add_edge(START, node.__name__)
    return builder.compile()


def blocks():
    return {"messages": [HumanMessage([{"type": "text", "text": STATEMENT}])]}


def text():
    return {"messages": [HumanMessage(STATEMENT)]}


def idle(state):
    return None


def rewrite(state):
    state["messages"][0].content = "서명했습니다."


def agent_run(*replies, make=gpt, tools=(get_article,), middleware=(), **options):
    with ScriptedModel(*replies, ANY) as llm:
        agent = create_agent(make(llm, **options), tools, middleware=middleware, name="clerk")
        result = agent.invoke(text())
    return [message.text for message in result["messages"]], sent(llm)
