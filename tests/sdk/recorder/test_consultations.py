"""A trace has one client, and steps that are marked by hand are recorded as what they are."""

import json
from pathlib import Path

import pytest

import lextrace
from lextrace_collectors.diagrams import agent_view
from tests.support.recording import record, run_bare

APP = Path(__file__).with_name("apps") / "web" / "marked.py"
USERS = [f"client-{number}" for number in range(6)]


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(APP, tmp_path_factory.mktemp("marked"))


@pytest.fixture(scope="module")
def links(recording):
    """For each trace that has a link, the trace that it leads to."""
    return {
        span["traceId"]: link["traceId"]
        for line in recording.text.splitlines()
        for resource in json.loads(line)["resourceSpans"]
        for scope in resource["scopeSpans"]
        for span in scope["spans"]
        for link in span.get("links", ())
    }


def assert_one_client_each(traces):
    assert sorted(trace.user for trace in traces) == USERS
    for trace in traces:
        [call] = [step for step in trace.steps if step.kind == "llm"]
        assert trace.question in call.inputs[0].text
        assert trace.answer == call.outputs[0].text


@pytest.mark.parametrize(
    "name",
    [
        "kept_alive_connection",
        "queue_worker_started_by_the_first_client",
        "thread_worker_while_the_first_client_waits",
        "unfinished_generators",
        "one_batch_span",
    ],
)
def test_six_clients_give_six_traces(recording, name):
    assert_one_client_each(recording.case(name).traces)


@pytest.mark.parametrize("name", ["one_batch_span", "queue_worker_started_by_the_first_client"])
def test_a_consultation_that_begins_its_own_trace_links_to_where_it_came_from(
    recording, links, name
):
    first, *others = recording.case(name).traces
    assert [links.get(trace.id) for trace in others] == [first.id] * 5


def test_a_consultation_under_a_finished_span_begins_its_own_trace(recording, links):
    *_, finished, consulted = recording.case("under_the_apps_own_spans").traces
    assert (finished.name, consulted.name) == ("over", "consultation")
    assert links[consulted.id] == finished.id


def test_a_request_joins_the_apps_own_span_for_it(recording):
    requests = recording.case("under_the_apps_own_spans").traces[:6]
    assert len({trace.question for trace in requests}) == 6
    for trace in requests:
        assert (trace.root.name, trace.llm_calls, trace.answer_delivered) == ("POST /ask", 1, True)
        assert "thinking" in [step.name for step in trace.steps]
        assert [node.label for node in agent_view(trace).nodes] == ["Question", "compose", "Answer"]


def test_consultations_of_one_client_nest(recording):
    trace = recording.case("nested_for_the_same_client").trace
    assert (trace.user, trace.llm_calls) == ("client-0", 2)


def test_a_consultation_names_the_client_of_its_web_request(recording):
    single, *batch = recording.case("inside_a_web_request").traces
    assert (single.name, single.user, single.llm_calls) == ("POST /ask", "kim", 2)
    assert single.answer.endswith("법률 자문이 아닙니다.")
    assert_one_client_each(batch)


def test_marked_steps_are_agents_tools_and_retrievals(recording):
    case = recording.case("marked_by_hand")
    found, missing = case.steps("tool")  # The look-ups inside them are not counted again.
    assert json.loads(found.input_text) == {"law": "민법", "article": 750, "session": "lock"}
    assert (found.agent, found.output_text[:5]) == ("research", "제750조")
    assert missing.error == "KeyError: 9999"
    assert [(step.name, step.input_text, step.documents) for step in case.steps("retriever")] == [
        ("precedents", "차량 파손", ("대법원 2011므2997",)),
        ("notes", "파손", ("사무실 메모",)),
    ]
    assert [step.agent for step in case.steps("llm")] == ["write", "verify", "review"]


def test_marks_change_no_result_and_raise_no_alarm(recording):
    assert recording.results == run_bare(APP, env={"OTEL_SDK_DISABLED": "true"}).results
    assert recording.alarms == []


def test_a_step_of_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="one of agent, tool, retrieval, not 'llm'"):
        lextrace.step(kind="llm")
