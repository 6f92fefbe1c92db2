import json

import pytest

from tests.support.evidence import (
    agent,
    alarms_of,
    event,
    findings_of,
    llm,
    reply,
    span,
    trace_of,
    user,
)

NO_USAGE = {"gen_ai.usage.input_tokens": None, "gen_ai.usage.output_tokens": None}
TRACED = {"origin": "research", "reasoning_effort": "high", "correlation_id": "c1", "route": "kr"}


def lost(*spans):
    return [(alarm.span_id, alarm.field) for alarm in alarms_of(trace_of(*spans))]


def stream(*chunks):
    events = [event("lextrace.chunk", {"index": at, **fields}) for at, fields in enumerate(chunks)]
    return llm("call", events=tuple(events))


def test_parents_that_never_arrived_are_one_warning():
    trace = trace_of(agent("root"), llm("a", parent="gone"), llm("b", parent="also gone"))
    [alarm] = findings_of(trace)
    assert (alarm.severity, alarm.about_absence, alarm.breaks_trail) == ("warning", True, True)
    assert alarm.evidence == {"parents": ["gone", "also gone"], "steps": ["a", "b"]}
    assert alarm.message().startswith("2 steps, among them “a”")


def test_a_trace_whose_top_is_reported_elsewhere_gets_a_note():
    [note] = findings_of(trace_of(agent("top", parent="gateway"), llm("call", parent="top")))
    assert (note.rule, note.severity, note.breaks_trail) == ("top_elsewhere", "info", False)


@pytest.mark.parametrize(
    ("field", "key"),
    [
        ("response_id", "gen_ai.response.id"),
        ("reasoning_effort", "gen_ai.request.reasoning.level"),
        ("correlation_id", "correlation_id"),
    ],
)
def test_a_call_that_lacks_what_its_like_carries(field, key):
    assert lost(llm("a", attributes={key: "x"}), llm("b")) == [("b", field)]


def test_a_call_that_lost_both_its_usage_and_its_model():
    bare = llm("b", attributes={**NO_USAGE, "gen_ai.request.model": None})
    assert lost(llm("a"), bare) == [("b", "usage"), ("b", "model")]


def test_a_dated_model_is_like_the_model_that_was_asked_for():
    dated = llm("a", attributes={"gen_ai.response.model": "gpt-4o-mini-2024-07-18"})
    assert lost(dated, llm("b", attributes=NO_USAGE)) == [("b", "usage")]


@pytest.mark.parametrize(
    ("attributes", "fields"),
    [
        ({}, {"failed": True}),
        ({"error.type": "asyncio.CancelledError"}, {}),
        ({"gen_ai.response.finish_reasons": None}, {}),
        ({"gen_ai.request.model": "exaone-4"}, {}),
        ({}, {"scope": "another instrumentation"}),
        ({}, {"dropped_attributes": 3}),
    ],
)
def test_a_failed_abandoned_unlike_or_cut_call_has_lost_nothing(attributes, fields):
    other = llm("b", [user("질문")], reply("답"), {**NO_USAGE, **attributes}, **fields)
    assert lost(llm("a"), other) == []


def test_each_agent_chooses_its_own_reasoning_effort():
    careful = llm("a", attributes={"gen_ai.request.reasoning_effort": "high"}, parent="draft")
    assert lost(agent("draft"), careful, agent("route"), llm("b", parent="route")) == []


def test_a_field_known_only_from_a_second_instrumentation_is_not_expected_of_others():
    twin = llm("twin", attributes={"gen_ai.response.id": "r1"}, scope="sdk", at=0)
    assert lost(llm("a", at=0, lasts=2), twin, llm("b", at=5)) == []


@pytest.mark.parametrize("field", TRACED)
def test_chunks_that_lack_a_field_of_their_stream(field):
    rest = {key: value for key, value in TRACED.items() if key != field}
    [alarm] = alarms_of(trace_of(stream(TRACED, TRACED, rest, {**rest, field: ""}, TRACED)))
    assert (alarm.field, alarm.evidence["missing"]) == (field, [2, 3])
    assert alarm.evidence["value"] == TRACED[field]
    assert alarm.breaks_trail == (field == "correlation_id")
    assert alarm.message().startswith("2 of the 5 pieces")


def test_a_correlation_id_that_only_the_first_chunk_kept():
    assert lost(stream({"correlation_id": "c1"}, {}, {}, {})) == [("call", "correlation_id")]


def test_fields_that_belong_to_some_chunks_only_are_no_loss():
    text = {"origin": "a", "model": "m", "text": "가"}
    first, last = (
        {"origin": "a", "model": "m", "role": "assistant"},
        {**text, "finish_reason": "stop"},
    )
    usage = {"origin": "a", "usage.output_tokens": 3}
    assert lost(stream(first, text, {**text, "citation": "750"}, text, last, usage)) == []


def test_dropped_events_get_a_note_only_in_an_ai_trace():
    assert [f.rule for f in findings_of(trace_of(llm("a", dropped_events=9)))] == ["record_cut"]
    assert findings_of(trace_of(span("GET /", dropped_events=9))) == []


def test_a_lost_correlation_id_names_the_step_that_lost_it():
    def call(name, value):
        hops = json.dumps({"correlation_id": {"request": value}})
        return agent(name), llm(f"{name} call", attributes={"lextrace.hops": hops}, parent=name)

    [alarm] = alarms_of(trace_of(*call("intake", "c1"), *call("research", None)))
    assert "made by “research”" in alarm.message()
    assert "‘research’" in alarm.message("ko")


def test_a_stream_that_a_guard_mended_leaves_a_note():
    mended = {"lextrace.guard.name": "stream", "lextrace.guard.action": "recovered"}
    [note] = findings_of(trace_of(llm("call", events=(event("lextrace.guard", mended),))))
    assert (note.rule, note.severity) == ("guard_mended_stream", "info")
