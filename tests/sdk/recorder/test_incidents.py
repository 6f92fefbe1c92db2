"""The incident apps give exactly the expected findings, on both sets of pins."""

import json
from pathlib import Path

import pytest

from tests.support.recording import record, run_bare

RUNNER = Path(__file__).with_name("apps") / "incidents.py"


@pytest.fixture(scope="module", params=["affected", "current"])
def pins(request):
    return request.param


@pytest.fixture(scope="module")
def expected(data, pins):
    listed = json.loads((data / "incidents" / "expected.json").read_text(encoding="utf-8"))
    return {app: findings[pins] for app, findings in listed.items()}


@pytest.fixture(scope="module")
def running(data, pins, expected, python_with, tmp_path_factory):
    folder = data / "incidents"
    return {
        "python": python_with(*(folder / f"pins-{pins}.txt").read_text().split()),
        "args": [folder / app for app in expected],
        # The libraries' bytecode is worth keeping; the data folder must stay as it is.
        "env": {"PYTHONPYCACHEPREFIX": str(tmp_path_factory.getbasetemp() / "bytecode")},
    }


@pytest.fixture(scope="module")
def recording(running, tmp_path_factory):
    return record(RUNNER, tmp_path_factory.mktemp("recorded"), **running)


def found(recording, app):
    names = ("kind", "culprit", "field", "tool")
    return [
        {name: getattr(finding, name) for name in names if getattr(finding, name)}
        for finding in recording.case(app).findings
    ]


def test_each_app_gives_its_findings_and_no_others(recording, expected):
    assert {app: found(recording, app) for app in expected} == expected
    assert all(f.proof == "observed" and f.severity != "info" for f in recording.findings)


def test_each_app_prints_what_it_prints_unrecorded(recording, running):
    bare = run_bare(RUNNER, **running)
    assert (recording.results, recording.stderr) == (bare.results, bare.stderr)


def test_digests_find_the_same_faults_with_no_client_text(running, expected, tmp_path):
    recording = record(RUNNER, tmp_path, "--digests-only", **running)
    assert {app: found(recording, app) for app in expected} == expected
    assert recording.text.isascii()  # Every statement, answer and argument there is in Korean.
    assert "\\u" not in recording.text
    assert "matter-2026" not in recording.text


def test_a_mutation_shows_both_versions_and_who_read_it(recording):
    [finding] = recording.case("nested_block_mutation.py").findings
    evidence = finding.evidence
    assert evidence["path"] == "tool_calls[0].args.filters.courts"
    assert (evidence["before"], evidence["after"]) == (
        '["서울고등법원"]',
        '["서울고등법원","대법원"]',
    )
    assert [(r["agent"], r["kind"]) for r in evidence["readers"]] == [
        ("advise", "agent"),
        ("advise", "llm"),
    ]


def test_a_cut_call_shows_its_deltas_and_what_the_tool_got(recording):
    [finding] = recording.case("truncated_tool_args.py").findings
    evidence = finding.evidence
    assert "".join(d["arguments"] for d in evidence["deltas"]) == '{"law":"민법","article":75'
    assert json.loads(evidence["received"]) == {"law": "민법", "article": 75}
    assert (evidence["verdict"], evidence["problems"][0]["rule"]) == ("refuse", "truncated")
    assert evidence["schema"]["required"] == ["law", "article"]


def test_an_app_that_imports_its_libraries_itself_is_recorded(data, running, tmp_path):
    app = data / "incidents" / "parallel_mutation.py"
    recording = record(app, tmp_path, python=running["python"], env=running["env"])
    assert recording.summary == [("message_mutated", "criminal_review")]
