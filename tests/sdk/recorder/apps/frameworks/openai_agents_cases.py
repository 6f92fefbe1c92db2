"""The OpenAI Agents SDK, with its own tracing on but sent nowhere."""

from agents import Agent, OpenAIResponsesModel, Runner, function_tool, set_trace_processors
from openai import AsyncOpenAI

from tests.sdk.recorder.apps.frameworks.script import ARTICLE, QUESTION, handing_over, researching
from tests.support.cases import case

set_trace_processors([])


@function_tool
def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return ARTICLE


def intake(llm):
    model = OpenAIResponsesModel("gpt-4o-mini", AsyncOpenAI(**llm.openai))
    research = Agent(name="research", model=model, tools=[get_article])
    return Agent(name="intake", model=model, handoffs=[research])


@case
def openai_agents_handoff():
    with researching(handing_over("transfer_to_research"), article="750") as llm:
        return Runner.run_sync(intake(llm), QUESTION).final_output


@case
async def openai_agents_streamed():
    with researching(handing_over("transfer_to_research")) as llm:
        run = Runner.run_streamed(intake(llm), QUESTION)
        [event async for event in run.stream_events()]
        return run.final_output
