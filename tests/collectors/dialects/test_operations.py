"""Which spans are calls, whatever their emitter names them."""

import pytest

from lextrace_collectors.model.trace import ToolCall
from tests.support.evidence import event, llm, span, trace_of

MODEL = {"gen_ai.request.model": "gpt-4o"}
OPERATION = "gen_ai.operation.name"


@pytest.mark.parametrize(
    ("name", "attributes", "kind"),
    [
        ("call", {OPERATION: "chat.streaming_completions"}, "llm"),
        ("litellm_request", {OPERATION: "acompletion"}, "llm"),
        ("litellm_request", {OPERATION: "anthropic_messages"}, "llm"),
        ("litellm_request", {"llm.request.type": "aresponses"}, "llm"),
        ("call", {OPERATION: "infer", "gen_ai.usage.output_tokens": 3}, "llm"),
        ("completion gpt-4o", {}, "llm"),
        ("failed", {"gen_ai.system": "openai"}, "llm"),
        ("POST /ask", {"http.route": "/ask", "gen_ai.response.id": "r"}, "llm"),
        ("router", {}, "other"),
        ("redis", {"db.system": "redis", OPERATION: "chat"}, "other"),
        ("guardrail judge", {"gen_ai.usage.output_tokens": 3}, "llm"),
        ("execute_guardrail pii", {"gen_ai.system": "openai"}, "other"),
        ("call", {OPERATION: "aembedding", "gen_ai.response.model": "e"}, "other"),
        ("call", {OPERATION: "execute_event_loop_cycle", "gen_ai.usage.output_tokens": 3}, "other"),
    ],
)
def test_a_span_with_a_model_is_a_call_only_if_it_made_one(name, attributes, kind):
    assert trace_of(span(name, {**MODEL, **attributes})).steps[0].kind == kind


def test_langchain4j_gives_its_service_and_tools():
    trace = trace_of(
        span("langchain4j.aiservices.Counsel.ask", id="ask"),
        span("langchain4j.tools.getArticle", parent="ask"),
    )
    assert [(step.kind, step.agent, step.tool_call) for step in trace.steps] == [
        ("agent", "Counsel.ask", None),
        ("tool", "Counsel.ask", ToolCall("getArticle")),
    ]


def test_claude_code_gives_failures_and_results_but_no_redacted_prompt():
    output = event("tool.output", {"content": "보증금 5천만 원"})
    trace = trace_of(
        span("claude_code.interaction", {"span.type": "interaction", "user_prompt": "<REDACTED>"}),
        span("claude_code.llm_request", {"span.type": "llm_request", "success": False}),
        span("claude_code.tool", {"span.type": "tool", "tool_name": "Read"}, events=(output,)),
    )
    assert trace.question is None
    assert (trace.steps[1].outcome, trace.steps[2].output_text) == ("failed", "보증금 5천만 원")


def test_attributes_like_a_calls_that_were_not_understood_are_named():
    trace = trace_of(span("ask", {"acme.llm.model": "m", "acme.prompt_tokens": 9, "acme.id": 1}))
    assert (trace.is_ai, trace.unread) == (True, ("acme.llm.model", "acme.prompt_tokens"))


def test_a_wrapper_of_a_call_that_was_understood_is_not_named():
    wrapper = span("ask", {"acme.prompt_tokens": 9})
    assert trace_of(wrapper, llm("call", parent="ask"), span("cache", MODEL)).unread == ()


@pytest.mark.parametrize(("kind", "named"), [("UNKNOWN", 1), ("CHAIN", 1), ("EMBEDDING", 0)])
def test_tokens_in_a_trace_with_no_call_are_named_whatever_kind_their_span_claims(kind, named):
    trace = trace_of(span("ask", {"openinference.span.kind": kind, "llm.token_count.prompt": 9}))
    assert trace.unread == ("llm.token_count.prompt",) * named
