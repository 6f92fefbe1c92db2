"""The rules for slots, names and arguments, in the protocol that bends them most."""

import json

import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import ChatCompletionChunk

from lextrace.streams import assemble
from lextrace.tools import ToolInputValidator
from tests.support.streams import ARTICLE, TOOLS, calls_of, chat, fragment

TORT, MURDER = {"law": "민법", "article": 750}, {"law": "형법", "article": 250}
A, B = json.dumps(TORT), json.dumps(MURDER)


def opening(id, arguments="", index=0, name="get_article"):
    return fragment(arguments, index, id, name)


def outcome(*chunks, finish="tool_calls", tools=TOOLS):
    result = assemble([*chunks, chat(finish)], "openai-chat", tools)
    return result.reason, [arguments for _, arguments in calls_of(result)]


@pytest.mark.parametrize(
    ("fragments", "reason"),
    [
        ([A[:5], "", A[5:]], None),
        ([" ", A, "\n"], None),
        ([TORT], None),
        ([A[:5], A[:9], "", A], "cumulative_arguments"),
        ([A[:5], A[5:], A], "repeated_arguments"),
        (["{}", A[:5], A[5:]], "repeated_arguments"),
        ([A, ' {"article":750,"law":"민법"}'], "repeated_arguments"),
    ],
)
def test_fragments_with_one_reading_are_released(fragments, reason):
    assert outcome(opening("a"), *map(fragment, fragments)) == (reason, [TORT])


@pytest.mark.parametrize(
    ("fragments", "reason"),
    [
        ([A[:-1]], "truncated"),
        (['{"law":"}'], "truncated"),
        ([A[:5], A[:-2]], "truncated"),
        ([A, A[:-2]], "truncated"),
        ([A[:9], A[:5], A], "truncated"),
        ([A, B], "conflicting_arguments"),
        ([A, "{}"], "conflicting_arguments"),
        (["{}", "{}", A], "conflicting_arguments"),
        (['{"law":"a","article":1}', '{"law":"a","article":true}'], "conflicting_arguments"),
        ([A, "}"], "invalid_json"),
        ([f"[{A}]"], "invalid_json"),
        ([json.dumps(A)], "invalid_json"),
        ([f"```json\n{A}\n```"], "invalid_json"),
        (["null"], "invalid_json"),
        (['{"law":"a","article":750,}'], "invalid_json"),
        (['{"law":"a","article":NaN}'], "invalid_json"),
        (['{"law":"a","article":1e999}'], "invalid_json"),
        (['{"law":"a","article":75,"article":750}'], "invalid_json"),
        (['{"a":' * 100_000, "1", "}" * 100_000], "invalid_json"),
        (['{"law":"a"}'], "schema"),
        (['{"law":"a","article":"750"}'], "schema"),
        (['{"law":"a","article":true}'], "schema"),
        ([], "schema"),
    ],
)
def test_any_other_fragments_are_refused_although_the_stream_ends_normally(fragments, reason):
    assert outcome(opening("a"), *map(fragment, fragments)) == (reason, [])


@pytest.mark.parametrize(
    ("finish", "released"), [("tool_calls", [{}]), ("stop", [{}]), ("length", []), (None, [])]
)
def test_empty_arguments_are_an_object_only_in_a_closed_call(finish, released):
    assert outcome(opening("a", name="list_laws"), finish=finish)[1] == released


def test_a_token_limit_does_not_condemn_a_whole_call():
    assert outcome(opening("a", A), finish="length") == (None, [TORT])


@pytest.mark.parametrize("indexes", [(0, 0), (1, 2), (1, 0), (0, 2), (None, None)])
def test_calls_keep_their_opening_order_whatever_their_indexes(indexes):
    first, second = indexes
    chunks = [opening("a", A[:4], first), fragment(A[4:], first)]
    chunks += [opening("b", B[:4], second), fragment(B[4:], second)]
    assert outcome(*chunks) == ("irregular_index", [TORT, MURDER])


def test_ids_keep_calls_apart_in_one_slot():
    chunks = opening("a"), opening("b"), fragment(A, id="a"), fragment(B, id="b")
    assert outcome(*chunks)[1] == [TORT, MURDER]


@pytest.mark.parametrize("placeholder", ["", "{}"])
def test_text_that_two_calls_could_own_condemns_both_and_no_other(placeholder):
    chunks = opening("whole", B), opening("a", placeholder), opening("b", placeholder), fragment(A)
    assert outcome(*chunks) == ("unclear_owner", [MURDER])


def test_a_whole_call_without_arguments_leaves_no_doubt_about_the_next():
    chunks = opening("a", "{}", name="list_laws"), opening("b"), fragment(A)
    assert outcome(*chunks)[1] == [{}, TORT]


def test_a_name_is_joined_and_must_be_known():
    pieces = opening("a", name="get_"), fragment(A, name="article")
    assert outcome(*pieces) == ("repeated_header", [TORT])
    assert outcome(fragment(A, id="a")) == ("missing_name", [])
    [refused] = assemble([opening("a", A, name="get_articles")], tools=TOOLS).refused
    assert refused.reason == "unknown_tool"
    assert 'Did you mean "get_article"?' in refused.message


def test_without_tools_any_name_and_any_whole_object_will_do():
    assert outcome(opening("a", '{"x":1}', name="other"), tools=None) == (None, [{"x": 1}])
    assert outcome(opening("a", A), tools={}) == ("unknown_tool", [])


def test_a_validator_refuses_the_extra_argument_that_a_bare_schema_allows():
    call = opening("a", json.dumps(TORT | {"as_of": "2010"}))
    assert outcome(call)[0] is None
    assert outcome(call, tools={"get_article": ToolInputValidator(ARTICLE)}) == ("schema", [])


def test_an_error_event_leaves_a_whole_call_and_the_text():
    result = assemble([chat(content="네."), opening("a", A), {"error": {"message": "Overloaded"}}])
    assert (result.faults, result.error) == (("error_event", "no_finish"), "Overloaded")
    assert (result.text, calls_of(result)) == ("네.", [("get_article", TORT)])


def test_each_usage_field_keeps_its_last_value():
    first = {"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": {"cached": 2}}
    last = {"prompt_tokens": None, "completion_tokens": 9}
    result = assemble([{"usage": first}, chat("stop"), {"usage": last}], "openai-chat")
    assert (result.reason, result.usage) == (
        "repeated_usage",
        {"input_tokens": 5, "output_tokens": 9},
    )
    assert result.provider_usage["prompt_tokens_details"] == {"cached": 2}


def test_reasoning_and_other_choices_are_not_text():
    other = {"choices": [{"index": 1, "delta": {"content": "아니요."}}]}
    result = assemble([chat(reasoning_content="음"), other, chat("stop", content="네.")])
    assert (result.text, result.reasoning) == ("네.", "음")


def test_the_older_function_call_field_is_a_call_too():
    pieces = [{"name": "get_article", "arguments": A[:5]}, {"arguments": A[5:]}]
    chunks = [chat(function_call=piece) for piece in pieces]
    assert outcome(*chunks, finish="function_call") == (None, [TORT])


def test_a_free_text_call_is_passed_over_and_blank_fields_make_none():
    custom = {"index": 0, "id": "c", "type": "custom", "custom": {"name": "sql", "input": ""}}
    function = {"name": "get_article", "arguments": A}
    pieces = [
        custom,
        {"index": 0, "custom": {"input": "SELECT"}},
        {"index": 0, "id": "c", "custom": {}},
        {"index": 1, "id": "a", "function": function, "custom": {"name": "", "input": ""}},
    ]
    assert outcome(*(chat(tool_calls=[piece]) for piece in pieces)) == (None, [TORT])


def test_a_blank_fragment_opens_no_call():
    assert outcome(chat(content="네."), fragment("", id="", name=""), finish="stop") == (None, [])


def test_the_sdks_own_events_are_not_the_providers_metadata():
    state = ChatCompletionStreamState()
    header = {"id": "r", "model": "m", "object": "chat.completion.chunk", "created": 1}
    chunk = ChatCompletionChunk(**header, **chat("stop", role="assistant", content="네."))
    result = assemble(state.handle_chunk(chunk))
    assert (result.text, result.provider_metadata) == ("네.", {"created": 1})


def test_a_spoken_answer_ends_with_its_expiry():
    spoken = chat(audio={"id": "a", "data": "AAAA", "transcript": "네."})
    assert assemble([spoken]).reason == "no_finish"
    assert assemble([spoken, chat(audio={"expires_at": 1})]).verdict == "clean"
