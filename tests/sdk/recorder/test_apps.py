"""Small apps on real frameworks and SDKs give exactly the findings that they should."""

from pathlib import Path

import pytest

from tests.support.recording import record, run_bare

APPS = [Path(__file__).with_name("apps") / name for name in ("graphs.py", "sdks.py")]
FIELDS = {"LEXTRACE_FIELDS": "route=x-route"}
OUTSIDE = [("message_mutated_outside", None)]
LOST_ID = [("field_not_passed_on", "correlation_id")]
BROKEN = [("tool_ran_on_broken_input", "get_article")]
INVALID = [("tool_ran_on_invalid_input", "get_article")]
ASKED = [("tool_call_invalid", "get_article")]
CULPRITS = {
    "nested_edit_beside_a_reader": "writer",
    "assignment_beside_an_async_reader": "writer",
    "edit_in_a_subgraph": "rewrite",
    "edit_in_a_dataclass_state": "annotate",
    "edit_of_a_dict_message": "soften",
    "edit_by_a_sent_task": "rewrite",
    "edit_by_a_tool": "tools",
    "edit_by_middleware": "polish.before_model",
    "edit_in_a_plain_chain": "rewrite",
    "edit_before_a_node_fails": "crash",
    "edit_through_a_shallow_copy": "borrow",
    "edit_of_another_nodes_reply": "censor",
    "anthropic_block_is_edited_by_a_named_agent": "editor",
}
ALARMS = {
    **{name: [("message_mutated", culprit)] for name, culprit in CULPRITS.items()},
    "nested_edit_beside_a_node_that_holds_the_same_list": [("message_mutated_by_one_of", None)],
    "edit_by_a_reducer": OUTSIDE,
    "edit_between_two_invocations": OUTSIDE,
    "gemini_history_is_edited": OUTSIDE,
    "usage_dropped_by_an_integration": [("field_lost", "usage")],
    "own_field_dropped": [("field_lost", "route")],
    "traceparent_dropped_on_a_thread_with_no_config": LOST_ID,
    "gemini_loses_the_correlation_id": LOST_ID,
    "a_history_loses_its_correlation_id": LOST_ID,
    "cut_call_on_anthropic": BROKEN,
    "one_of_two_calls_cut_at_the_token_limit": BROKEN,
    "invented_argument_from_a_model_off_the_wire": INVALID,
    "gemini_invents_an_argument": INVALID,
    "missing_argument_then_a_retry": ASKED,
    "calls_mixed_up_by_the_framework": ASKED,
    "a_stream_dies_inside_a_call": ASKED,
    "unknown_tool": [("tool_call_invalid", "get_case")],
}


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    return [record(app, tmp_path_factory.mktemp("apps"), env=FIELDS) for app in APPS]


@pytest.fixture(scope="module")
def cases(recordings):
    return {name: each.case(name) for each in recordings for name in each.printed}


def alarms_in(cases):
    named = {
        name: [(f.rule, f.culprit or f.field or f.tool) for f in case.alarms]
        for name, case in cases.items()
    }
    return {name: alarms for name, alarms in named.items() if alarms}


def test_faulty_apps_raise_their_alarm_and_the_others_none(cases):
    assert alarms_in(cases) == ALARMS


def test_recording_changes_no_request_and_no_result(recordings):
    off = {"OTEL_SDK_DISABLED": "true"}  # Or `consultation` would turn the recorder on.
    bare = [run_bare(app, env=off).results for app in APPS]
    assert [each.results for each in recordings] == bare


def test_digests_raise_the_same_alarms_with_no_client_text(tmp_path):
    kept = [record(app, tmp_path, "--digests-only", env=FIELDS) for app in APPS]
    assert alarms_in({name: each.case(name) for each in kept for name in each.printed}) == {
        **ALARMS,
        "healthy_number_sent_as_text": INVALID,
    }
    assert all(each.text.isascii() and "\\u" not in each.text for each in kept)


def test_where_the_culprit_is_unclear_the_candidates_are_listed(cases):
    [finding] = cases["nested_edit_beside_a_node_that_holds_the_same_list"].findings
    assert finding.evidence["candidates"] == ["reader", "writer"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("assignment_beside_an_async_reader", 'state["messages"][0].content += " 아마도."'),
        ("edit_between_two_invocations", 'history[0].content = "서명했습니다."'),
        ("edit_before_a_node_fails", 'state["messages"][0].content.append("memo")'),
        ("edit_of_a_dict_message", "def soften(state):"),
    ],
)
def test_a_mutation_names_its_line_or_else_the_guilty_function(cases, name, source):
    [finding] = cases[name].alarms
    lines = Path(finding.code.file).read_text(encoding="utf-8").splitlines()
    assert lines[finding.code.line - 1].strip() == source


def test_what_a_guard_stopped_is_a_note(cases):
    assert cases["edit_under_protection"].summary == [("guard_protected_message", "rewrite")]
    refusals = cases["refused_by_a_guard"].findings
    assert [(f.rule, f.evidence["retry"]) for f in refusals] == [
        ("tool_call_refused", "failed"),
        ("tool_call_refused", "succeeded"),
    ]


def test_each_call_counts_once_whatever_the_api(cases):
    assert [trace.tool_calls for trace in cases["healthy_tools"].traces] == [3, 3, 2, 2]
    assert [trace.llm_calls for trace in cases["healthy_on_every_path"].traces] == [1] * 13
    assert [trace.tool_calls for trace in cases["healthy_gemini_chat"].traces] == [1, 1]


def test_a_chat_model_of_the_apps_own_is_recorded(cases):
    assert cases["healthy_model_of_the_apps_own"].trace.answer == "답"


def test_a_consultation_has_its_agents_and_the_answer_as_delivered(cases):
    trace = cases["healthy_consultation"].trace
    assert (trace.answer, trace.answer_delivered) == ("답변 (법률 자문이 아닙니다)", True)
    assert (trace.user, trace.matter) == ("u1", "m1")
    assert [step.agent for step in trace.steps if step.kind == "llm"] == ["research", "writer"]


def test_concurrent_consultations_do_not_mix(cases):
    traces = cases["healthy_concurrent_consultations"].traces
    assert {t.question: t.answer for t in traces} == {
        f"질문 {n}": f"{n}번 답변입니다." for n in range(4)
    }


def test_a_stream_of_twenty_thousand_chunks_is_logged_whole(cases):
    [call] = cases["healthy_long_stream"].steps("llm")
    assert sum(chunk.kind == "text" for chunk in call.chunks) == 20_000


def test_a_key_is_never_recorded(recordings):
    assert "Incorrect API key: [credential]" in recordings[1].text
    assert "sk-0123456789" not in recordings[1].text
