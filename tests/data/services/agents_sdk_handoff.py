"""OpenAI Agents SDK: `triage` hands a streamed run to `research`, which calls a tool."""

import asyncio

import damages
from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    RunConfig,
    Runner,
    function_tool,
    set_tracing_disabled,
)
from agents.run import CallModelData, ModelInputData
from loopback import MODEL_KEY, Loopback, Prompt, Reply, chosen_mode
from openai import AsyncOpenAI

MODE = chosen_mode("healthy", "edited", "tool_cut")


def script(prompt: Prompt) -> Reply:
    if "transfer_to_research" in prompt.tools:
        return Reply("{}", tool="transfer_to_research")
    return damages.researcher(prompt, cut=MODE == "tool_cut")


@function_tool
def get_article(law: str, article: int) -> str:
    """Look up an article of a statute."""
    return damages.look_up(law, article)


def shorten(call: CallModelData) -> ModelInputData:
    """The planted fault."""
    if MODE == "edited" and call.agent.name == "research":
        statement = call.model_data.input[0]
        statement["content"] = damages.flipped(statement["content"])
    return call.model_data


async def main() -> None:
    set_tracing_disabled(True)
    loopback = Loopback(script)
    model = OpenAIChatCompletionsModel(
        "gpt-4o-mini", AsyncOpenAI(base_url=f"{loopback.url}/v1", api_key=MODEL_KEY)
    )
    research = Agent(
        name="research", instructions="조문을 찾아 답하십시오.", model=model, tools=[get_article]
    )
    triage = Agent(
        name="triage", instructions="담당자에게 넘기십시오.", model=model, handoffs=[research]
    )
    history = [{"role": "user", "content": damages.STATEMENT}]
    run = Runner.run_streamed(
        triage, history, run_config=RunConfig(call_model_input_filter=shorten)
    )
    async for _ in run.stream_events():
        pass
    damages.conclude(loopback, run.final_output)


asyncio.run(main())
