import json

import pytest

from lextrace_collectors.dialects import read_trace
from tests.support.evidence import alarms_of, findings_of
from tests.support.otlp import evidence_of
from tests.support.recordings import RECORDINGS, WITH_CONTENT, runs

COUNTS = ("llm_calls", "tool_calls", "input_tokens", "output_tokens")


def read(data, name):
    return [read_trace(evidence) for evidence in runs(data, name)]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_gives_its_counts_question_and_answer(data, name):
    expected = json.loads((data / "traces/recorded/expected.json").read_text("utf-8"))
    expected = expected[f"{name}.otlp.json"]
    traces = read(data, name)
    assert {key: sum(getattr(t, key) for t in traces) for key in COUNTS} == {
        key: expected[key] for key in COUNTS
    }
    assert traces[-1].question == expected["question"]
    assert traces[-1].answer == expected["final_answer"]


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_healthy_recording_raises_no_alarm(data, name):
    traces = read(data, name)
    for at, trace in enumerate(traces):
        assert alarms_of(trace, *reversed(traces[:at])) == []


@pytest.mark.parametrize("name", WITH_CONTENT)
def test_a_tools_arguments_and_result_come_out_of_their_wrappers(data, name):
    trace = read(data, name)[0]
    results = {m.text for step in trace.steps for m in step.inputs if m.role == "tool"}
    assert any(text.startswith("제750조(불법행위의 내용)") for text in results)
    for step in (step for step in trace.steps if step.kind == "tool"):
        assert step.tool_call.name == "get_article"
        assert json.loads(step.tool_call.arguments).keys() == {"law", "article"}
        assert step.output_text in results


def test_each_call_of_a_team_belongs_to_its_graph_node(data):
    [trace] = read(data, "langgraph-openinference-multiagent")
    assert sorted(step.agent for step in trace.steps if step.kind == "llm") == [
        "coordinator",
        *["liability_agent"] * 2,
        *["limitation_agent"] * 2,
        "synthesis",
    ]
    assert [(node.node, node.stage) for node in trace.children[trace.root.id]] == [
        ("coordinator", 1),
        ("liability_agent", 2),
        ("limitation_agent", 2),
        ("synthesis", 3),
    ]


def test_a_session_is_a_conversation_but_a_langsmith_project_is_not(data):
    turns = read(data, "langgraph-openinference-session")
    assert [turn.conversation for turn in turns] == ["consult-0001"] * 3
    assert read(data, "langgraph-langsmith")[0].conversation is None


def test_the_attribute_limit_gets_a_note_on_how_to_raise_it(data):
    [note] = findings_of(*read(data, "langgraph-openinference-long"))
    assert note.severity == "info"
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in note.advice()


@pytest.mark.parametrize(
    ("path", "calls", "tools", "question", "alarms"),
    [
        ("agent-prism/quo_tav_agent", 3, 2, "What are the latest AI trends", []),
        ("agent-prism/rag_earnings_agent", 1, 0, "what was meta's revenue", []),
        ("agent-prism/smol_deep_research_agent", 6, 0, "what are the AI trends in 2025", []),
        ("agentevals/helm", 2, 1, "list all Helm releases", []),
        ("agentevals/k8s", 1, 0, "list all Helm releases", []),
        ("agentevals/tempo_export_with_batches", 2, 1, "list all helm", ["missing_parent"]),
        ("jaeger-ui/genaiTestTrace", 5, 7, "Why did the checkout", []),
    ],
)
def test_a_public_trace_reads_sensibly(outside, path, calls, tools, question, alarms):
    [trace] = map(read_trace, evidence_of(outside / f"traces/public/{path}.json"))
    assert (trace.llm_calls, trace.tool_calls) == (calls, tools)
    assert trace.question.startswith(question)
    assert [alarm.rule for alarm in alarms_of(trace)] == alarms
