"""Pydantic AI, first as it comes and then with its own instrumentation on."""

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.providers.anthropic import AnthropicProvider

from tests.sdk.recorder.apps.frameworks.script import ARTICLE, QUESTION, researching
from tests.support.cases import case


def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return ARTICLE


def agent(llm, **options):
    provider = AnthropicProvider(base_url=llm.url, api_key="scripted")
    return Agent(
        AnthropicModel("claude-haiku-4-5", provider=provider), tools=[get_article], **options
    )


@case
async def pydantic_ai_named_by_its_variable():
    with researching(article="750") as llm:
        research = agent(llm)
        async with research.iter(QUESTION) as run:
            [node async for node in run]
        return run.result.output


@case
async def pydantic_ai_streamed():
    with researching() as llm:
        async with agent(llm, name="research").run_stream(QUESTION) as run:
            return await run.get_output()


@case
async def pydantic_ai_traces_itself():
    trace.set_tracer_provider(TracerProvider())
    Agent.instrument_all()
    with researching() as llm:
        return (await agent(llm, name="research").run(QUESTION)).output
