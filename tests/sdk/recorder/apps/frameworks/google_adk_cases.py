"""Google's ADK, first as it comes and then with a tracer provider, which turns its spans on."""

import os

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner
from google.genai import types
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

from tests.sdk.recorder.apps.frameworks.script import ARTICLE, QUESTION, handing_over, researching
from tests.support.cases import case


def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return ARTICLE


async def consult():
    with researching(handing_over("transfer_to_agent", agent_name="research")) as llm:
        os.environ.update(
            GOOGLE_GEMINI_BASE_URL=llm.url, GOOGLE_API_KEY="scripted", GOOGLE_GENAI_USE_VERTEXAI="0"
        )
        research = Agent(name="research", model="gemini-2.5-flash", tools=[get_article])
        intake = Agent(name="intake", model="gemini-2.5-flash", sub_agents=[research])
        runner = InMemoryRunner(intake, app_name="counsel")
        session = await runner.session_service.create_session(app_name="counsel", user_id="u1")
        asked = types.Content(role="user", parts=[types.Part(text=QUESTION)])
        async for event in runner.run_async(user_id="u1", session_id=session.id, new_message=asked):
            if event.is_final_response():
                return event.content.parts[0].text
    return None


@case
async def google_adk_transfer():
    return await consult()


@case
async def google_adk_traces_itself():
    trace.set_tracer_provider(TracerProvider())
    return await consult()
