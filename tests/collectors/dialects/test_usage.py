"""Each emitter's way of counting gives the tokens that the provider bills."""

import json

import pytest

from lextrace_collectors.model.usage import Usage
from tests.support.evidence import agent, llm, span, trace_of

NO_COUNTS = {"gen_ai.usage.input_tokens": None, "gen_ai.usage.output_tokens": None}


def genai(**counts):
    return {f"gen_ai.usage.{key.replace('__', '.')}": value for key, value in counts.items()}


def response(usage, key="usage"):
    return {"gen_ai.completion": json.dumps({"content": 'a "usage": {} in the text', key: usage})}


CASES = {
    "older Semantic Kernel": (
        NO_COUNTS | {"gen_ai.response.prompt_tokens": 7, "gen_ai.response.completion_tokens": 2},
        (7, 2, Usage()),
    ),
    "cache inside": (genai(cache_read__input_tokens=60), (100, 30, Usage(cache_read=60))),
    "cache beside, by the total": (
        genai(cache_read_input_tokens=60, cache_write_input_tokens=5, total_tokens=195),
        (165, 30, Usage(cache_read=60, cache_write=5)),
    ),
    "cache larger than the input, whatever the total": (
        genai(cache_creation_input_tokens=900, total_tokens=130),
        (1000, 30, Usage(cache_write=900)),
    ),
    "reasoning inside": (
        genai(reasoning_tokens=20, total_tokens=130),
        (100, 30, Usage(reasoning=20)),
    ),
    "reasoning beside": (
        genai(reasoning__output_tokens=20, cache_read__input_tokens=60, total_tokens=150),
        (100, 50, Usage(cache_read=60, reasoning=20)),
    ),
    "thinking that only Gemini's total shows": (
        {**genai(total_tokens=500), "gen_ai.request.model": "gemini-2.5-pro"},
        (100, 400, Usage()),
    ),
    "LangSmith's details": (
        genai(input_token_details='{"cache_creation": 7, "audio": 9}'),
        (100, 30, Usage(cache_write=7, input_audio=9)),
    ),
    "Anthropic's own response": (
        response(
            {"input_tokens": 100, "output_tokens": 30, "cache_read_input_tokens": 60}
            | {"cache_creation": {"ephemeral_1h_input_tokens": 4, "ephemeral_5m_input_tokens": 1}}
        ),
        (165, 30, Usage(cache_read=60, cache_write=5, cache_write_1h=4)),
    ),
    "compaction in the response": (
        response(
            {
                "input_tokens": 100,
                "output_tokens": 30,
                "iterations": [
                    {"type": "compaction", "input_tokens": 9000, "output_tokens": 400},
                    {"type": "message", "input_tokens": 100, "output_tokens": 30},
                ],
            }
        ),
        (9100, 430, Usage()),
    ),
    "compaction on the Anthropic SDK's span": (
        {
            "anthropic.usage.compaction.input_tokens": 9000,
            "anthropic.usage.compaction.output_tokens": 400,
        },
        (9100, 430, Usage()),
    ),
    "Gemini's own response": (
        genai(input_tokens=50, output_tokens=5)
        | response(
            {"promptTokenCount": 50, "candidatesTokenCount": 5, "thoughtsTokenCount": 45}
            | {"promptTokensDetails": [{"modality": "AUDIO", "tokenCount": 40}]}
            | {"totalTokenCount": 100},
            "usageMetadata",
        ),
        (50, 50, Usage(input_audio=40, reasoning=45)),
    ),
    "a usage that is another call's": (
        response({"prompt_tokens": 7000, "completion_tokens": 800}),
        (100, 30, Usage()),
    ),
}


@pytest.mark.parametrize(("attributes", "expected"), CASES.values(), ids=CASES)
def test_a_call_has_its_billed_tokens(attributes, expected):
    [call] = trace_of(llm("call", attributes=attributes)).steps
    assert (call.input_tokens, call.output_tokens, call.usage) == expected


@pytest.mark.parametrize(
    "attributes",
    [
        {"openai.response.service_tier": "flex", "openai.request.service_tier": "auto"},
        {"gen_ai.completion": '{"service_tier": "flex"}'},
        genai(input_token_details='{"flex": 100}'),
    ],
)
def test_the_tier_is_the_one_that_served_the_call(attributes):
    assert trace_of(llm("call", attributes=attributes)).steps[0].service_tier == "flex"


TOTAL = {"llm.token_count.prompt": 500, "llm.token_count.completion": 70}


def test_an_agents_total_counts_once_where_its_calls_give_none():
    trace = trace_of(
        agent("outer", TOTAL),
        agent("inner", TOTAL, parent="outer"),
        llm("call", attributes=NO_COUNTS, parent="inner"),
    )
    assert (trace.input_tokens, trace.output_tokens) == (500, 70)


@pytest.mark.parametrize("parent", ["counsel", "request"])
def test_an_agents_total_gives_way_to_its_calls(parent):
    trace = trace_of(
        span("request"),
        agent("counsel", TOTAL, parent="request", at=1, lasts=3),
        llm("call", parent=parent, at=2),
    )
    assert (trace.input_tokens, trace.output_tokens) == (100, 30)


def test_an_agents_total_counts_beside_a_call_that_was_made_at_another_time():
    trace = trace_of(
        span("request"),
        llm("route", parent="request", at=1),
        agent("counsel", TOTAL, parent="request", at=2),
    )
    assert (trace.input_tokens, trace.output_tokens) == (600, 100)


@pytest.mark.parametrize(
    "name", ["gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-20240806", "gpt-4o@20240806", "models/gpt-4o"]
)
def test_dated_names_are_one_model(name):
    [call] = trace_of(llm("call", attributes={"gen_ai.request.model": name})).steps
    assert call.undated_model == "gpt-4o"
