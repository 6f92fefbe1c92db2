"""LlamaIndex agents, workflows and query engines. Nothing here loads a tokenizer's tables."""

from llama_index.core import Settings
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.workflow import Event, StartEvent, StopEvent, Workflow, step
from llama_index.llms.openai import OpenAI

from tests.sdk.recorder.apps.frameworks.script import (
    ANSWER,
    ARTICLE,
    QUESTION,
    handing_over,
    researching,
)
from tests.support.cases import case
from tests.support.llm import Reply, ScriptedModel

Settings.tokenizer = str.split


def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return ARTICLE


def model(llm):
    return OpenAI(model="gpt-4o-mini", api_base=f"{llm.url}/v1", api_key="scripted")


def agent(llm, name, *tools):
    return FunctionAgent(name=name, description=name, llm=model(llm), tools=list(tools))


class Statutes(BaseRetriever):
    def _retrieve(self, query_bundle):
        return [NodeWithScore(node=TextNode(text=ARTICLE), score=1)]


@case
async def llama_index_agent():
    with researching() as llm:
        return str(await agent(llm, "research", get_article).run(QUESTION))


@case
async def llama_index_handoff():
    with researching(handing_over("handoff", to_agent="research", reason="조문")) as llm:
        agents = [agent(llm, "intake"), agent(llm, "research", get_article)]
        return str(await AgentWorkflow(agents, root_agent="intake").run(user_msg=QUESTION))


@case
async def llama_index_workflow():
    class Issue(Event):
        pass

    class Counsel(Workflow):
        @step
        async def intake(self, ev: StartEvent) -> Issue:
            await model(llm).acomplete(ev.question)
            return Issue()

        @step
        async def research(self, ev: Issue) -> StopEvent:
            return StopEvent((await model(llm).acomplete(QUESTION)).text)

    with ScriptedModel(Reply("불법행위"), Reply(ANSWER)) as llm:
        return await Counsel().run(question=QUESTION)


@case
def llama_index_query():
    with ScriptedModel(Reply(ANSWER)) as llm:
        return str(RetrieverQueryEngine.from_args(Statutes(), llm=model(llm)).query(QUESTION))


@case
def llama_index_streamed_query():
    with ScriptedModel(Reply(ANSWER)) as llm:
        engine = RetrieverQueryEngine.from_args(Statutes(), llm=model(llm), streaming=True)
        return "".join(engine.query(QUESTION).response_gen)
