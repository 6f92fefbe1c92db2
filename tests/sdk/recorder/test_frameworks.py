"""A run of an agent framework is one trace, with its agents and tools named."""

from pathlib import Path

import pytest

from tests.sdk.recorder.apps.frameworks.script import ANSWER, ARTICLE, QUESTION
from tests.support.recording import record

APPS = Path(__file__).with_name("apps") / "frameworks"
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true"}
ALONE = [("research", "llm"), ("research", "tool"), ("research", "llm")]
HANDED_OVER = [("intake", "llm"), *ALONE]
LOOKED_UP = [(None, "retriever"), (None, "llm")]
ONE_CALL, TWO_CALLS = [(None, "llm")], [(None, "llm")] * 2
# For each environment, the modules that run in it and what each of their healthy cases does.
CASES = {
    "openai_agents litellm": {
        "openai_agents_handoff": HANDED_OVER,
        "openai_agents_streamed": HANDED_OVER,
        "litellm_anthropic": TWO_CALLS,
        "litellm_bedrock": ONE_CALL,
    },
    "google_adk": {
        "google_adk_transfer": HANDED_OVER,
        "google_adk_traces_itself": HANDED_OVER,
    },
    "bedrock llama_index crewai pydantic_ai": {
        "bedrock_converse": TWO_CALLS,
        "bedrock_invoke": ONE_CALL,
        "bedrock_invoke_stream": ONE_CALL,
        "anthropic_bedrock": ONE_CALL,
        "anthropic_bedrock_stream": ONE_CALL,
        "llama_index_agent": ALONE,
        "llama_index_handoff": HANDED_OVER,
        "llama_index_workflow": [("intake", "llm"), ("research", "llm")],
        "llama_index_query": LOOKED_UP,
        "llama_index_streamed_query": LOOKED_UP,
        "crewai_crew": HANDED_OVER,
        "crewai_async_crew": HANDED_OVER,
        "crewai_flow": HANDED_OVER,
        "crewai_lone_agent": ALONE,
        "pydantic_ai_named_by_its_variable": ALONE,
        "pydantic_ai_streamed": ALONE,
        "pydantic_ai_traces_itself": ALONE,
    },
}
CURRENT, ADK, OTHERS = CASES


PINS = {
    CURRENT: APPS.parents[3] / "data/services/pins/current.txt",
    ADK: APPS.parents[3] / "data/services/pins/adk.txt",
    OTHERS: APPS / "pins.txt",
}


def environment(modules):
    @pytest.fixture(scope="module")
    def recording(python_with, tmp_path_factory):
        python = python_with(*PINS[modules].read_text().split())
        folder, env = tmp_path_factory.mktemp("frameworks"), OFFLINE | {"CASES": modules}
        return record(APPS / "run.py", folder, python=python, env=env)

    return recording


current, adk, others = map(environment, CASES)
FIXTURES = {CURRENT: "current", ADK: "adk", OTHERS: "others"}


def work_in(trace):
    """Each model call, tool and retrieval, with the agent that it belongs to."""

    def agent_of(step):
        while (step := trace.by_id.get(step.parent_id)) is not None:
            if step.kind == "agent" and step.agent in ("intake", "research"):
                return step.agent
        return None

    kinds = ("llm", "tool", "retriever")
    return [(agent_of(step), step.kind) for step in trace.steps if step.kind in kinds]


@pytest.mark.timeout(900)  # The first builds an environment.
@pytest.mark.parametrize(
    ("modules", "name"),
    [pytest.param(modules, name, id=name) for modules, cases in CASES.items() for name in cases],
)
def test_a_healthy_run_is_one_readable_trace(request, modules, name):
    case = request.getfixturevalue(FIXTURES[modules]).case(name)
    assert (case.printed, case.trace.question, case.trace.answer) == (ANSWER, QUESTION, ANSWER)
    assert work_in(case.trace) == CASES[modules][name]
    assert {step.outcome for step in case.trace.steps} == {"ok"}
    assert case.alarms == []
    for tool in case.steps("tool"):
        assert (tool.tool_call.name, tool.output_text) == ("get_article", ARTICLE)


def test_a_call_that_bedrock_cut_raises_an_alarm(others):
    assert others.case("bedrock_cut_call").summary == [("tool_call_invalid", "get_article")]


def test_an_error_inside_a_bedrock_stream_fails_the_call(others):
    [call] = others.case("bedrock_stream_fails").steps("llm")
    assert (call.outcome, "Slow down." in call.error) == ("failed", True)
