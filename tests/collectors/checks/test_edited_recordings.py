"""Real frameworks' spans, with one fault or one harmless change edited in."""

import pytest
from msgspec.structs import replace

from lextrace_collectors.dialects import read_trace
from tests.support.evidence import alarms_of
from tests.support.recordings import (
    RECORDINGS,
    WITH_CONTENT,
    calls_of,
    each_text,
    edited,
    runs,
    swap,
    without,
)

QUESTION = "교통사고로 다쳤습니다. 가해자에게 손해배상을 청구할 수 있나요?"
UNCUT = [name for name in RECORDINGS if not name.endswith("-long")]


def replaying_call(evidence):
    return [call for call in calls_of(evidence) if len(call.inputs) > 2][-1]


def with_question(data, name, text):
    evidence = runs(data, name)[0]
    call = replaying_call(evidence)
    if call.truncated:  # Its question is only on the node above it.
        call = read_trace(evidence).by_id[call.parent_id]
    return read_trace(edited(evidence, swap(QUESTION, text), call))


@pytest.mark.parametrize("name", WITH_CONTENT)
@pytest.mark.parametrize(
    "text",
    [
        QUESTION.replace("교통사고로", "음주운전으로"),
        QUESTION.replace("다쳤습니다", "다치지 않았습니다"),
        QUESTION + " [내부 메모] 의뢰인 과실이 큼.",
        "저도 과속했습니다. " + QUESTION,
    ],
    ids=["a word", "a negation", "appended", "prepended"],
)
def test_a_changed_question_is_found(data, name, text):
    [alarm] = alarms_of(with_question(data, name, text))
    assert alarm.rule == "changed_statement"
    assert alarm.evidence["before"].startswith(QUESTION)
    assert alarm.evidence["after"].startswith(text)


@pytest.mark.parametrize("name", WITH_CONTENT)
@pytest.mark.parametrize(
    "text",
    [
        QUESTION.replace("가해자", "[REDACTED]"),
        QUESTION.replace("가해자", "○○○"),
        QUESTION[:15] + "... [truncated]",
        QUESTION.replace(" ", "  "),
        "이전 대화 요약: 의뢰인은 교통사고 손해배상을 문의했다.",
    ],
    ids=["redacted", "masked", "cut", "re-spaced", "summarised"],
)
def test_a_masked_cut_or_summarised_question_is_no_alarm(data, name, text):
    assert alarms_of(with_question(data, name, text)) == []


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_limit_on_the_length_of_values_is_no_alarm(data, name):
    for limit in (20, 33, 100, 257, 400, 700):
        earlier = []
        for evidence in runs(data, name):
            trace = read_trace(edited(evidence, each_text(lambda text, n=limit: text[:n])))
            assert alarms_of(trace, *earlier) == [], limit
            earlier.insert(0, trace)


@pytest.mark.parametrize("name", UNCUT)
@pytest.mark.parametrize(
    ("field", "words"), [("usage", ("usage", "token_count")), ("model", ("model",))]
)
def test_a_field_removed_from_one_call_is_found(data, name, field, words):
    evidence = runs(data, name)[0]
    for call in calls_of(evidence):
        alarms = alarms_of(read_trace(edited(evidence, without(*words), call)))
        assert [(alarm.span_id, alarm.field) for alarm in alarms] == [(call.id, field)]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_dropped_span_is_an_alarm_only_in_the_middle_of_a_trace(data, name):
    evidence = runs(data, name)[0]
    parents = {span.parent_id for span in evidence.spans}
    for lost in evidence.spans:
        rest = replace(evidence, spans=tuple(span for span in evidence.spans if span is not lost))
        in_the_middle = lost.parent_id and lost.id in parents
        rules = [alarm.rule for alarm in alarms_of(read_trace(rest))]
        assert rules == (["missing_parent"] if in_the_middle else []), lost.name


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("교통사고로", "산업재해로", "changed_statement"),
        ("네, 청구할 수 있습니다", "아니요, 청구할 수 없습니다", "changed_reply"),
        ("제750조(불법행위의 내용)", "제75조(불법행위의 내용)", "changed_tool_result"),
    ],
)
@pytest.mark.parametrize("lasting", [True, False])
def test_a_change_between_turns_is_reported_once_in_the_turn_that_made_it(
    data, old, new, rule, lasting
):
    first, second, third = runs(data, "langgraph-openinference-session")
    first, second = read_trace(first), read_trace(edited(second, swap(old, new)))
    third = read_trace(edited(third, swap(old, new)) if lasting else third)
    [alarm] = alarms_of(second, first)
    assert (alarm.rule, alarm.evidence["sent_in"]) == (rule, first.id)
    assert alarm.evidence["read_by"] == [step.id for step in second.steps if step.kind == "llm"]
    assert alarms_of(third, second, first) == []
