"""Bedrock's Converse, Gemini's Interactions, and what the other protocols have gained."""

import json
import runpy

import pytest

from lextrace._providers.usage import token_counts
from lextrace.streams import assemble

NUMBER = {"type": "object", "properties": {"number": {"type": "string"}}, "required": ["number"]}


def converse(arguments, reason):
    start = {"toolUse": {"toolUseId": "t1", "name": "get_article"}}
    delta = {"toolUse": {"input": arguments}}
    return [
        {"contentBlockStart": {"contentBlockIndex": 0, "start": start}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}},
        {"contentBlockStop": {"contentBlockIndex": 0}},
        {"messageStop": {"stopReason": reason}},
    ]


def interaction(arguments, status):
    call = {"type": "function_call", "id": "t1", "name": "get_article", "arguments": {}}
    delta = {"type": "arguments_delta", "arguments": arguments}
    return [
        {"event_type": "step.start", "index": 0, "step": call},
        {"event_type": "step.delta", "index": 0, "delta": delta},
        {"event_type": "step.stop", "index": 0},
        {"event_type": "interaction.completed", "interaction": {"id": "i1", "status": status}},
    ]


@pytest.mark.parametrize(
    ("stream", "whole", "cut"),
    [(converse, "tool_use", "max_tokens"), (interaction, "requires_action", "incomplete")],
)
def test_a_call_is_released_only_if_it_is_whole(stream, whole, cut):
    assert assemble(stream('{"article": 750}', whole)).tool_calls[0].arguments == {"article": 750}
    assert assemble(stream("", whole)).tool_calls[0].arguments == {}
    assert assemble(stream('{"article": 75', cut)).reason == "truncated"
    assert assemble(stream("", cut)).reason == "truncated"


def test_reasoning_in_list_valued_content_is_kept(data, capsys):
    folder = data / "reports" / "content-as-blocks"
    runpy.run_path(str(folder / "app.py"))
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["expect"]
    assert json.loads(capsys.readouterr().out) == expected


def test_a_call_is_held_to_the_schema_of_its_own_namespace():
    def calling(namespace):
        item = {"type": "function_call", "call_id": "c", "name": "get", "arguments": '{"a":1}'}
        done = {"type": "response.output_item.done", "item": item | {"namespace": namespace}}
        return assemble([done], tools={"statutes.get": {"type": "object"}, "cases.get": NUMBER})

    assert calling("statutes").tool_calls[0].namespace == "statutes"
    assert calling("cases").reason == "schema"


def test_a_free_text_call_is_joined_but_not_judged():
    pieces = [
        {"index": 0, "id": "c1", "type": "custom", "custom": {"name": "query", "input": "민법 "}},
        {"index": 0, "custom": {"input": "750"}},
    ]
    result = assemble({"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in pieces)
    assert (result.tool_calls, result.refused) == ([], [])
    assert [(c["id"], c["name"], c["arguments"]) for c in result.other_calls] == [
        ("c1", "query", "민법 750")
    ]


def test_a_compaction_and_the_cache_are_inside_the_totals():
    compaction = {"type": "compaction", "input_tokens": 1000, "output_tokens": 50}
    usage = {"input_tokens": 10, "output_tokens": 5, "cache_creation_input_tokens": 90}
    assert token_counts(usage | {"iterations": [compaction, {"type": "message", **usage}]}) == {
        "input_tokens": 1100,
        "output_tokens": 55,
        "cache_write.input_tokens": 90,
    }
