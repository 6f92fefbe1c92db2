"""Unchanged web services and agent frameworks give what tests/data/services/expected.json says."""

import io
import json
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import pytest

from lextrace_cli.main import app as cli
from tests.support.recording import record
from tests.support.samples import FOLDER as SAMPLES

SERVICES = Path(__file__).parents[2] / "data" / "services"
RUNNER = Path(__file__).with_name("apps") / "services.py"
CASES = json.loads((SERVICES / "expected.json").read_text(encoding="utf-8"))


def run_command(*args):
    """In this process, since starting the command would cost more than all the rest."""
    printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with redirect_stdout(printed):
        status = cli([*map(str, args)], exit_on_error=False, result_action="return_value")
    assert not status
    return printed.buffer.getvalue().decode()


@pytest.fixture(scope="module")
def recorded(python_with, tmp_path_factory):
    """An app's recording in all its modes, and the store that it was imported into."""

    @cache
    def run(app, pins):
        folder = tmp_path_factory.mktemp("service")
        modes = [case["args"][0] for case in CASES.values() if case["app"] == app]
        python = python_with(*(SERVICES / pins).read_text().split())
        recording = record(RUNNER, folder, python=python, args=[SERVICES / app, *modes])
        store = ("--db", folder / "store.db")
        run_command(
            "import", folder / "spans.otlp.jsonl", *store, "--statutes", SAMPLES / "statutes"
        )
        return recording, store

    return run


def matching(finding, wanted):
    """The part of a finding that `wanted` speaks of."""
    code = finding["code"] and {**finding["code"], "file": Path(finding["code"]["file"]).name}
    return {key: code if key == "code" else finding[key] for key in wanted}


@pytest.mark.parametrize("name", CASES)
def test_a_service_gives_what_is_expected(name, recorded):
    expected = CASES[name]
    recording, store = recorded(expected["app"], expected["pins"])
    case = recording.case(expected["args"][0])

    def ask(*args):
        return json.loads(run_command(*args, "--json", *store))

    ids = {trace.id for trace in case.traces}
    traces = [
        trace
        for trace in ask("traces")
        if trace["trace_id"] in ids and trace["llm_calls"] + trace["tool_calls"]
    ]
    assert case.printed.strip() == expected["output"]
    assert len(traces) == expected["traces"]
    assert sum(trace["llm_calls"] for trace in traces) == expected["llm_calls"]
    assert sum(trace["tool_calls"] for trace in traces) >= expected.get("tool_calls", 0)
    for part in ("question", "answer"):
        if f"{part}s" in expected:
            assert {(trace[part] or "").strip() for trace in traces} == set(expected[f"{part}s"])
    assert [secret for secret in expected["never_recorded"] if secret in recording.text] == []

    alarms = [f for f in ask("findings") if f["trace_id"] in ids and f["severity"] != "info"]
    assert len(alarms) == len(expected["alarms"]), [alarm["message"] for alarm in alarms]
    assert list(map(matching, alarms, expected["alarms"])) == expected["alarms"]

    for trace in traces:
        diagram = run_command("diagram", trace["trace_id"], "--format", "mermaid", *store)
        assert [step for step in expected.get("steps", ()) if step not in diagram] == []
        audit = ask("audit", trace["trace_id"], "--statutes", SAMPLES / "statutes")
        assert audit["statement"] == expected.get("statement", audit["statement"])
        grounded = {each.get("article"): each["grounded"] for each in audit["citations"]}
        assert grounded.items() >= expected.get("grounded", {}).items()
