"""A call is recorded whole, whichever API makes it and however many requests it takes."""

from pathlib import Path

import pytest

from tests.support.recording import record, run_bare

APP = Path(__file__).with_name("apps") / "provider_apis.py"
QUESTION, ANSWER = "서명하지 않았습니다.", "배상을 청구할 수 있습니다."


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(APP, tmp_path_factory.mktemp("apis"))


@pytest.mark.parametrize(
    ("name", "calls", "input_tokens", "output_tokens"),
    [
        ("openai_retries", 1, 42, 17),
        ("anthropic_retries_a_stream", 1, 42, 17),
        ("gemini_retries", 1, 42, 17),
        ("stored_prompt", 1, 42, 17),
        ("background_response", 1, 42, 17),
        ("background_stream_is_resumed", 1, 42, 17),
        ("custom_tool", 2, 84, 34),
        ("gemini_continues", 2, 84, 34),
        ("gemini_continues_a_stream", 2, 84, 34),
        ("interaction_with_a_tool", 2, 80, 20),
        ("interaction_continues", 2, 80, 20),
        ("background_interaction", 1, 40, 10),
        ("anthropic_traces_itself", 1, 42, 17),
    ],
)
def test_one_question_gives_one_trace_with_the_whole_answer(
    recording, name, calls, input_tokens, output_tokens
):
    case = recording.case(name)
    trace = case.trace
    assert (trace.question, trace.answer, trace.llm_calls) == (QUESTION, ANSWER, calls)
    assert (trace.input_tokens, trace.output_tokens) == (input_tokens, output_tokens)
    assert {step.outcome for step in trace.steps} == {"ok"}


def test_only_the_call_that_breaks_its_own_namespaces_schema_raises_an_alarm(recording):
    alarms = {name: recording.case(name).alarms for name in recording.printed}
    rules = {name: [alarm.rule for alarm in found] for name, found in alarms.items() if found}
    assert rules == {"wrong_namespace": ["tool_call_invalid"]}


def test_recording_changes_no_request_and_no_result(recording):
    assert recording.results == run_bare(APP).results


def test_a_call_whose_retries_run_out_fails_once(recording):
    [call] = recording.case("retries_run_out").steps("llm")
    assert (call.span.attributes["error.type"], call.span.attributes["lextrace.retries"]) == (
        "HTTP 429",
        2,
    )


def test_calls_keep_their_settings(recording):
    names = ("max_tokens", "temperature", "stop_sequences")
    kept = [
        [call.span.attributes[f"gen_ai.request.{name}"] for name in names]
        for call in recording.case("settings").steps("llm")
    ]
    assert [[tokens, heat, list(stops)] for tokens, heat, stops in kept] == [[9, 0, ["끝"]]] * 2


def test_a_custom_tools_call_and_result_are_in_the_history(recording):
    _, second = recording.case("custom_tool").steps("llm")
    assert [(m.role, m.text, [c.arguments for c in m.tool_calls]) for m in second.inputs] == [
        ("user", QUESTION, []),
        ("assistant", "", ["민법 750"]),
        ("tool", "제750조", []),
    ]
