"""CrewAI crews, flows and lone agents."""

import os
import tempfile

# Read on import. Without them CrewAI sends telemetry and traces, and asks for its latest version.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_TESTING="true",
    XDG_DATA_HOME=(storage := tempfile.TemporaryDirectory()).name,
)

from crewai import LLM, Agent, Crew, Task
from crewai.flow import Flow, start
from crewai.tools import tool

from tests.sdk.recorder.apps.frameworks.script import ARTICLE, QUESTION, researching
from tests.support.cases import case
from tests.support.llm import Reply


@tool("Get Article")
def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return ARTICLE


def agent(llm, role, *tools):
    model = LLM(model="openai/gpt-4o-mini", **llm.openai)
    return Agent(role=role, goal="상담", backstory="변호사", llm=model, tools=list(tools))


def crew(llm):
    intake, research = agent(llm, "intake"), agent(llm, "research", get_article)
    tasks = [
        Task(description="쟁점을 찾으십시오: {facts}", expected_output="쟁점", agent=intake),
        Task(description="{language}로 답하십시오: {facts}", expected_output="답", agent=research),
    ]
    return Crew(agents=[intake, research], tasks=tasks, tracing=False)


INPUTS = {"language": "한국어", "facts": QUESTION}


@case
def crewai_crew():
    with researching(Reply("불법행위")) as llm:
        return crew(llm).kickoff(inputs=INPUTS).raw


@case
async def crewai_async_crew():
    with researching(Reply("불법행위"), article="750") as llm:
        return (await crew(llm).akickoff(inputs=INPUTS)).raw


@case
def crewai_flow():
    class Counsel(Flow):
        @start()
        def consult(self):
            return crew(llm).kickoff(inputs=INPUTS).raw

    with researching(Reply("불법행위")) as llm:
        return Counsel(tracing=False, suppress_flow_events=True).kickoff({"question": QUESTION})


@case
async def crewai_lone_agent():
    with researching() as llm:
        return (await agent(llm, "research", get_article).kickoff(QUESTION)).raw
