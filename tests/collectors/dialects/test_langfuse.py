"""The real Langfuse SDK, exporting to memory."""

import uuid

import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langfuse import Langfuse, propagate_attributes
from langfuse.langchain import CallbackHandler
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from lextrace_collectors.dialects import read_trace
from tests.support.evidence import findings_of, request, result, user
from tests.support.llm import INPUT_TOKENS, OUTPUT_TOKENS, Call, Reply, ScriptedModel
from tests.support.otlp import evidence_in

QUESTION, ARTICLE, ANSWER = "손해배상을 받을 수 있나요?", "제750조 본문", "받을 수 있습니다."


class Recording:
    def __init__(self, url):
        self.key = f"pk-{uuid.uuid4()}"  # The SDK keeps one client for each key.
        self.exporter = InMemorySpanExporter()
        self.client = Langfuse(
            public_key=self.key,
            secret_key="unused",
            base_url=url,
            release="2.1",
            environment="staging",
            tracer_provider=TracerProvider(),
            span_exporter=self.exporter,
        )
        self.observe = self.client.start_as_current_observation

    def trace(self):
        self.client.flush()
        [evidence] = evidence_in([encode_spans(self.exporter.get_finished_spans())])
        return read_trace(evidence)


@pytest.fixture
def model():
    with ScriptedModel(
        Reply(calls=[Call("get_article", {"article": 750})]), Reply(ANSWER)
    ) as model:
        yield model


@pytest.fixture
def recording(model):
    recording = Recording(model.url)
    yield recording
    recording.client.shutdown()


def consult(recording, replayed=QUESTION, **options):
    asked = request("c1", article=750)
    model = {
        "as_type": "generation",
        "model": "gpt-5",
        "model_parameters": {"reasoning_effort": "high"},
        "usage_details": {"input": 60, "input_cache_read": 40, "output": 30, "total": 130},
    }
    with (
        recording.observe(name="counsel", as_type="agent", input=QUESTION, **options) as root,
        propagate_attributes(user_id="u1", session_id="s1", metadata={"correlation_id": "c9"}),
    ):
        with recording.observe(name="plan", input=[user(QUESTION)], output=asked, **model):
            pass
        with recording.observe(name="get_article", as_type="tool", input={"article": 750}) as tool:
            tool.update(output=ARTICLE)
        history = [user(replayed), asked, result("c1", ARTICLE)]
        with recording.observe(name="draft", input=history, output=ANSWER, **model):
            root.update(output=ANSWER)
    return recording.trace()


def test_observations_made_by_hand(recording):
    trace = consult(recording)
    assert [(step.kind, step.agent) for step in trace.steps] == [
        (kind, "counsel") for kind in ("agent", "llm", "tool", "llm")
    ]
    assert (trace.question, trace.answer) == (QUESTION, ANSWER)
    assert (trace.input_tokens, trace.output_tokens, trace.tool_calls) == (200, 60, 1)
    assert (trace.user, trace.conversation, trace.correlation_id) == ("u1", "s1", "c9")
    assert (trace.release, trace.environment) == ("2.1", "staging")
    call = trace.steps[1]
    assert (call.model, call.reasoning_effort, call.usage.cache_read) == ("gpt-5", "high", 40)
    assert findings_of(trace) == []


def test_a_changed_statement_is_found(recording):
    trace = consult(recording, replayed=QUESTION + " 제 과실입니다.")
    assert [finding.rule for finding in findings_of(trace)] == ["changed_statement"]


def test_the_parent_that_the_sdk_makes_up_for_a_chosen_trace_id_is_not_missing(recording):
    trace = consult(recording, trace_context={"trace_id": "ab" * 16})
    assert (trace.id, trace.root.name, findings_of(trace)) == ("ab" * 16, "counsel", [])


def test_an_observation_at_level_error_failed(recording):
    with recording.observe(name="call", as_type="generation", level="ERROR", status_message="429"):
        pass
    [step] = recording.trace().steps
    assert (step.outcome, step.error) == ("failed", "429")


def test_a_langgraph_agent_under_the_callback_handler(recording, model):
    def get_article(article: int) -> str:
        """Look an article up."""
        return ARTICLE

    chat = ChatOpenAI(model="gpt-4o-mini", **model.openai)
    counsel = create_agent(chat, [get_article], system_prompt="상담하십시오.", name="counsel")
    config = {"callbacks": [CallbackHandler(public_key=recording.key)]}
    counsel.invoke({"messages": [user(QUESTION)]}, {**config, "configurable": {"thread_id": "t1"}})
    trace = recording.trace()
    assert (trace.llm_calls, trace.tool_calls) == (2, 1)
    assert (trace.input_tokens, trace.output_tokens) == (2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert (trace.question, trace.answer, trace.conversation) == (QUESTION, ANSWER, "t1")
    assert {step.agent for step in trace.steps} == {"counsel"}
    last = trace.by_id[trace.answer_step_id]
    assert [message.role for message in last.inputs] == ["system", "user", "assistant", "tool"]
    assert list(last.tool_schemas) == ["get_article"]
    [ran] = (step for step in trace.steps if step.kind == "tool")
    assert (ran.tool_call.arguments.replace(" ", ""), ran.output_text) == (
        '{"article":750}',
        ARTICLE,
    )
    assert findings_of(trace) == []
