"""What is particular to Responses, Anthropic, Gemini and LangChain."""

import json

import pytest
from google.genai.types import GenerateContentResponse
from langchain_core.messages import AIMessageChunk

from lextrace.streams import assemble
from tests.support.streams import TOOLS, calls_of, chat

TORT = {"law": "민법", "article": 750}
WHOLE = json.dumps(TORT)
OTHER = WHOLE.replace("750", "751")
RELEASED = [("get_article", TORT)]


def outcome(chunks):
    result = assemble(chunks, tools=TOOLS)
    return result.reason, calls_of(result)


def responses(added, deltas, done, item_done, name="get_article", status="completed", final=None):
    item = {"type": "function_call", "id": "fc", "call_id": "c", "name": name}
    events = [("output_item.added", {"item": {**item, "arguments": added}})]
    events += [("function_call_arguments.delta", {"delta": delta}) for delta in deltas]
    if done is not None:
        events.append(("function_call_arguments.done", {"arguments": done}))
    if item_done is not None:
        events.append(
            ("output_item.done", {"item": {**item, "arguments": item_done, "status": status}})
        )
    events.append(("completed", {"response": {"output": [{**item, "arguments": final}]}}))
    return [{"type": f"response.{kind}", "output_index": 0, **rest} for kind, rest in events]


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ((WHOLE[:6], [WHOLE[6:]], WHOLE, WHOLE), (None, RELEASED)),
        ((WHOLE, [], WHOLE, WHOLE), (None, RELEASED)),
        (("", [WHOLE], WHOLE.replace(" ", ""), None), (None, RELEASED)),
        (("", [WHOLE[:-2]], WHOLE, WHOLE), ("arguments_from_done", RELEASED)),
        (("", [], None, WHOLE), ("arguments_from_done", RELEASED)),
        ((WHOLE, [WHOLE], WHOLE, WHOLE), ("cumulative_arguments", RELEASED)),
        (("", [WHOLE], WHOLE, OTHER), ("contradicted", [])),
        (("", [], WHOLE, OTHER), ("contradicted", [])),
        (("", [WHOLE[3:]], WHOLE, WHOLE), ("contradicted", [])),
        (("", [WHOLE], WHOLE[:-2], None), ("contradicted", [])),
        (("", [WHOLE[:-2]], WHOLE[:-2], WHOLE[:-2]), ("truncated", [])),
        (("", [], "", "", "list_laws"), (None, [("list_laws", {})])),
        (("", [], "", "", "list_laws", "incomplete"), ("truncated", [])),
        (("", [], "", None, "list_laws"), ("truncated", [])),
    ],
)
def test_responses_holds_the_deltas_against_the_done_events(stream, expected):
    assert outcome(responses(*stream)) == expected


def test_the_final_response_can_contradict_a_call_but_not_complete_it():
    assert outcome(responses("", [WHOLE], WHOLE, WHOLE, final=OTHER)) == ("contradicted", [])
    assert outcome(responses("", [WHOLE[:-2]], None, None, final=WHOLE)) == ("truncated", [])


def test_a_call_stated_only_in_the_final_response_is_not_lost():
    final = responses("", [], None, None, final=WHOLE)[-1]
    assert outcome([final]) == ("arguments_from_done", RELEASED)


def test_a_failed_response_keeps_its_whole_call():
    failed = {"type": "response.failed", "response": {"error": {"message": "Server error"}}}
    assert outcome([*responses("", [WHOLE], WHOLE, WHOLE)[:-1], failed]) == (
        "error_event",
        RELEASED,
    )


def block(index, kind, name, *pieces, input=None):
    start = {"type": kind, "id": f"t{index}", "name": name, "input": input or {}}
    deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


STOP = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}


def test_anthropics_own_tools_are_not_ours_to_run():
    search = block(0, "server_tool_use", "web_search", '{"query":"불법행위"}')
    assert outcome([*search, *block(1, "tool_use", "get_article", WHOLE), STOP]) == (None, RELEASED)


def test_input_in_the_opening_block_is_the_arguments():
    assert outcome([*block(0, "tool_use", "get_article", input=TORT), STOP]) == (None, RELEASED)


def test_only_its_own_stop_closes_an_empty_block():
    *opened, stop = block(0, "tool_use", "list_laws", "")
    assert outcome([*opened, STOP]) == ("truncated", [])
    assert outcome([*opened, stop]) == ("no_finish", [("list_laws", {})])


def ending(reason):
    return {"type": "message_delta", "delta": {"stop_reason": reason}}


def incomplete(events):
    return [*events[:-1], {**events[-1], "incomplete": True}]


def fallback(index):
    start = {"type": "fallback", "from": {"model": "first"}, "to": {"model": "second"}}
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        {"type": "content_block_stop", "index": index},
    ]


@pytest.mark.parametrize("pieces", [(), ("{}",)])
def test_a_block_that_stops_as_incomplete_is_refused(pieces):
    assert outcome(incomplete(block(0, "tool_use", "list_laws", *pieces))) == ("truncated", [])


@pytest.mark.parametrize("reason", ["max_tokens", "refusal", "model_context_window_exceeded"])
def test_a_cut_reopens_only_the_last_block_and_only_if_it_is_empty(reason):
    first, second = (block(n, "tool_use", "list_laws") for n in (0, 1))
    assert outcome([*first, *second, ending(reason)]) == ("truncated", [("list_laws", {})])
    assert outcome([*block(0, "tool_use", "get_article", WHOLE), ending(reason)]) == (
        None,
        RELEASED,
    )


def test_no_call_runs_if_anthropic_could_not_enforce_the_schema():
    reason = "schema_enforcement_failed"
    events = block(0, "tool_use", "get_article", input=TORT)
    message = {"content": [events[0]["content_block"]], "stop_reason": reason}
    call = {"name": "get_article", "args": TORT, "id": "t0"}
    for chunks in (
        [*events, ending(reason)],
        [{"type": "message_start", "message": message}],
        [AIMessageChunk("", tool_calls=[call], response_metadata={"stop_reason": reason})],
    ):
        assert outcome(chunks) == ("schema", [])


def test_a_resumable_response_keeps_only_the_calls_of_the_model_that_took_over():
    chunks = [
        {"type": "message_start", "message": {"model": "first", "incomplete_content": []}},
        *block(0, "tool_use", "get_article", OTHER),
        *incomplete(block(1, "tool_use", "get_article", OTHER[:9])),
        *fallback(1),
        *block(2, "tool_use", "get_article", WHOLE),
        STOP,
    ]
    assert outcome(chunks) == (None, RELEASED)
    assert assemble(chunks).model == "second"


def test_any_other_response_keeps_the_whole_calls_from_before_a_fallback():
    before = [*block(0, "tool_use", "get_article", WHOLE), *block(1, "tool_use", "list_laws")]
    assert outcome([*before, *fallback(2), STOP]) == ("truncated", RELEASED)


def test_a_block_written_again_replaces_the_incomplete_one():
    cut = incomplete(block(0, "tool_use", "get_article", OTHER[:9]))
    assert outcome([*cut, *block(0, "tool_use", "get_article", WHOLE), STOP]) == (None, RELEASED)


def test_fields_beside_anthropics_last_delta_are_metadata():
    edits = {"context_management": {"applied_edits": []}}
    assert assemble([{**STOP, **edits}]).provider_metadata == edits


def test_a_models_refusal_is_kept_apart_from_its_text():
    pieces = "도울 수 ", "없습니다."
    for chunks in (
        [chat(refusal=piece) for piece in pieces],
        [{"type": "response.refusal.delta", "delta": piece} for piece in pieces],
        [AIMessageChunk([{"type": "refusal", "refusal": "".join(pieces)}])],
    ):
        result = assemble(chunks)
        assert (result.text, result.declined) == ("", "도울 수 없습니다.")


def gemini(*parts, finish=None):
    return {"candidates": [{"content": {"parts": list(parts)}, "finishReason": finish}]}


def piecewise(*values):
    calls = [{"name": "get_article"}, *({"partialArgs": [value]} for value in values)]
    chunks = [gemini({"functionCall": {**call, "willContinue": True}}) for call in calls]
    return [*chunks, gemini({"functionCall": {}}, finish="STOP")]


LAW = [
    {"jsonPath": "$.law", "stringValue": "민", "willContinue": True},
    {"jsonPath": "$.law", "stringValue": "법"},
]
ARTICLE = {"jsonPath": "$.article", "numberValue": 750.0}


@pytest.mark.parametrize("form", [dict, GenerateContentResponse.model_validate])
def test_gemini_values_are_released_only_when_the_call_ends(form):
    nested = {"jsonPath": "$.parties[0]['full name']", "stringValue": "갑"}
    chunks = list(map(form, piecewise(*LAW, ARTICLE, nested)))
    whole = {**TORT, "parties": [{"full name": "갑"}]}
    assert outcome(chunks) == (None, [("get_article", whole)])
    for end in range(1, len(chunks)):
        assert outcome(chunks[:end]) == ("truncated", [])


def test_gemini_values_that_do_not_end_or_do_not_agree_are_refused():
    assert outcome(piecewise(ARTICLE, LAW[0])) == ("truncated", [])
    for stray in ({**ARTICLE, "numberValue": 75}, {"jsonPath": "$.a[7]", "boolValue": True}):
        assert outcome(piecewise(*LAW, ARTICLE, stray)) == ("conflicting_arguments", [])


def test_gemini_thoughts_are_not_text_and_a_malformed_call_is_a_refusal():
    parts = {"text": "음", "thought": True}, {"text": "네."}
    result = assemble([gemini(*parts, finish="MALFORMED_FUNCTION_CALL")])
    assert (result.text, result.reasoning, result.reason) == ("네.", "음", "invalid_json")


@pytest.mark.parametrize(
    ("path", "key"),
    [
        (r"$['client\'s \\ name']", "client's \\ name"),
        (r'$["a \"b\" \uac11\ud83d\ude00"]', 'a "b" 갑😀'),
        ("""$[ 'a"].b' ]""", 'a"].b'),
        ("$['']", ""),
    ],
)
def test_a_gemini_path_may_quote_any_name(path, key):
    result = assemble(piecewise({"jsonPath": path, "boolValue": False}))
    assert calls_of(result) == [("get_article", {key: False})]


@pytest.mark.parametrize(
    ("finish", "reason"),
    [
        ("UNEXPECTED_TOOL_CALL", "unknown_tool"),
        ("MALFORMED_RESPONSE", "error_event"),
        ("MISSING_THOUGHT_SIGNATURE", "error_event"),
        ("FINISH_REASON_UNSPECIFIED", "no_finish"),
        ("SAFETY", None),
    ],
)
def test_gemini_reports_some_failures_only_as_a_finish_reason(finish, reason):
    assert outcome([gemini(finish=finish)]) == (reason, [])


@pytest.mark.parametrize(
    ("blocked", "finish"), [("SAFETY", "SAFETY"), ("BLOCKED_REASON_UNSPECIFIED", None)]
)
def test_a_blocked_prompt_finishes_a_gemini_stream(blocked, finish):
    result = assemble([{"prompt_feedback": {"block_reason": blocked}}])
    assert (result.protocol, result.finish_reason) == ("gemini", finish)


@pytest.mark.parametrize(("provider", "output_tokens"), [("anthropic", 5), ("openai", 3)])
def test_langchain_usage_is_added_up_unless_it_is_openais_running_total(provider, output_tokens):
    chunks = [
        AIMessageChunk(
            content="",
            response_metadata={"model_provider": provider},
            usage_metadata={"input_tokens": 0, "output_tokens": count, "total_tokens": count},
        )
        for count in (2, 3)
    ]
    assert assemble(chunks).usage["output_tokens"] == output_tokens


def test_langchains_whole_calls_without_ids_stay_apart():
    call = {"name": "get_article", "args": TORT, "id": None}
    chunk = AIMessageChunk("", tool_calls=[call] * 2, response_metadata={"finish_reason": "STOP"})
    assert outcome([chunk]) == (None, RELEASED * 2)
