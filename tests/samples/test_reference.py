"""The reference system, run for real, and the recordings that were made from it."""

import gzip
import subprocess
import sys

import pytest

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.diagrams import agent_view
from lextrace_collectors.store import FindingFilter, Store
from sample_traces.reference import record_service
from sample_traces.reference.faults import Fault
from sample_traces.reference.fields import FIELDS
from sample_traces.reference.scripted import QUESTIONS
from sample_traces.reference.stories import STORIES
from tests.support.llm import Call, Reply, ScriptedModel
from tests.support.recording import CHECKOUT, record
from tests.support.samples import FOLDER, load, sample

RECORDED = {
    None: [],
    Fault.IN_PLACE_MERGE: [("message_mutated", "merge")],
    Fault.DROPPED_CHUNK_METADATA: [("chunk_field_lost", "reasoning_effort")],
    Fault.REBUILT_CHUNKS: [("field_lost", "gateway"), ("field_lost", "usage")],
    Fault.LOST_CONTEXT: [
        ("field_not_passed_on", "correlation_id"),
        ("field_not_passed_on", "origin"),
    ],
    Fault.CUT_DELTAS: [("tool_ran_on_broken_input", "get_article")],
    Fault.CROSSED_DELTAS: [
        ("tool_call_invalid", "get_article"),
        ("tool_call_invalid", "get_article"),
    ],
    Fault.INVENTED_ARGUMENT: [("tool_ran_on_invalid_input", "get_article")],
    Fault.WRONG_CITATION: [("deleted", None)],
}
INFERRED = {
    None: [],
    Fault.IN_PLACE_MERGE: [("changed_statement", None)],
    Fault.REBUILT_CHUNKS: [("call_field_lost", "usage")],
}


@pytest.fixture(scope="module", params=["committed", "recorded anew"])
def folder(request, tmp_path_factory):
    if request.param == "committed":
        return FOLDER
    fresh = tmp_path_factory.mktemp("samples")
    command = [sys.executable, "-m", "sample_traces.reference.record", fresh, "0"]
    subprocess.run(command, cwd=CHECKOUT, check=True)
    return fresh


@pytest.fixture
def store(tmp_path):
    with Store(str(tmp_path / "store.db")) as opened:
        yield opened


def expected(story):
    if story.misstates_law:
        return [("figure_mismatch", None), ("overruled", None)]
    if story.loses_a_span:
        return [("missing_parent", "parent_span")]
    return [] if story.guards else (INFERRED if story.stock else RECORDED)[story.fault]


def test_each_fault_raises_its_alarm_and_none_does_behind_the_guards(store, folder):
    raised = {}
    for story in STORIES:
        turns = load(store, sample(story.name, folder))
        asked = [store.traces.get(turn).question for turn in turns]
        assert asked == [QUESTIONS[name]["text"] for name in story.questions]
        alarms = [
            f
            for t in turns
            for f in store.findings.find(FindingFilter(trace_id=t, severity="warning"))
        ]
        raised[story.name] = sorted((f.rule, f.culprit or f.field or f.tool) for f in alarms)
    assert raised == {story.name: expected(story) for story in STORIES}
    assert {story.fault for story in STORIES} == {None, *Fault}


def test_one_trace_and_one_correlation_id_span_the_agents_and_the_mcp_server(store, folder):
    [trace_id] = load(store, sample("courier-healthy-guarded", folder))
    trace = load_trace(store, trace_id)
    served = [step for step in trace.steps if step.service == "law-mcp"]
    assert (trace.llm_calls, trace.tool_calls, len(served)) == (8, 5, 5)
    assert {step.correlation_id for step in served} == {trace.correlation_id} != {None}
    graph = agent_view(trace)
    names = {node.id: node.label for node in graph.nodes}
    specialists = ("traffic", "dismissal", "wages")
    assert {(names[e.source], names[e.target]) for e in graph.edges if e.kind == "flow"} == {
        ("Question", "router"),
        *(("router", name) for name in specialists),
        *((name, "merge") for name in specialists),
        ("merge", "chair"),
        ("chair", "cite_check"),
        ("cite_check", "Answer"),
    }


def test_the_plain_service_reads_as_its_functions_and_its_changed_statement_is_found(store, folder):
    raised = []
    for name in record_service.NAMES.values():
        [trace_id] = load(store, sample(name, folder))
        trace = load_trace(store, trace_id)
        assert (trace.question, trace.answer_delivered) == (record_service.QUESTION, True)
        assert [node.label for node in agent_view(trace).nodes if node.kind == "agent"] == [
            *("classify", "fetch_statute", "deliberate", "compose", "verify")
        ]
        alarms = store.findings.find(FindingFilter(trace_id=trace_id, severity="warning"))
        raised.append([finding.kind for finding in alarms])
    assert raised == [[], ["mutation"]]


def test_recordings_say_nothing_of_the_machine_that_made_them(folder):
    text = b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("*.gz")).decode()
    assert "민법" in text
    assert str(CHECKOUT) not in text


def test_it_runs_on_any_openai_compatible_endpoint(tmp_path):
    call = Call("get_article", {"law": "민법", "article": 750})
    replies = (
        Reply("torts"),
        Reply(calls=[call]),
        Reply("민법 제750조를 보십시오.", when="불법행위의 내용"),
    )
    with ScriptedModel(*replies) as llm:
        args = [
            "sample_traces.reference",
            "질문입니다",
            "--base-url",
            f"{llm.url}/v1",
            "--model",
            "mine",
        ]
        recording = record("-m", tmp_path, args=args, env={"OPENAI_API_KEY": "not-a-real-key"})
    assert recording.stdout == "민법 제750조를 보십시오.\n"
    assert {(r.body["model"], r.headers["authorization"]) for r in llm.requests} == {
        ("mine", "Bearer not-a-real-key")
    }
    assert (
        sum(f"{field}(" in llm.requests[0].body["messages"][0]["content"] for field in FIELDS) == 60
    )
