"""An edited history is found however its objects are made, and a reused object is no edit."""

import json
from pathlib import Path

import pytest

from tests.support.cli import lextrace
from tests.support.recording import record

APPS = Path(__file__).with_name("apps")
REPORTS = Path(__file__).parents[2] / "data" / "reports"
RUN_CASES = {
    path.parent.name: case["expect"]["alarms"]
    for path in sorted(REPORTS.glob("*/expected.json"))
    if (case := json.loads(path.read_text(encoding="utf-8")))["how"] == "run"
}


def analysed(app, folder, *args):
    """The recording, and a function that gives a case's findings as the collector stored them."""
    recording = record(APPS / app, folder, args=args)
    lextrace("import", folder / "spans.otlp.jsonl", "--db", folder / "store.db")
    stored = json.loads(lextrace("findings", "--json", "--db", folder / "store.db").stdout)

    def findings(name):
        ids = {trace.id for trace in recording.case(name).traces}
        assert ids
        return [finding for finding in stored if finding["trace_id"] in ids]

    return findings


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    return analysed("histories.py", tmp_path_factory.mktemp("histories"))


@pytest.mark.parametrize(
    "name",
    [
        "a_form_refilled_for_each_client",
        "a_form_that_heads_each_clients_own_history",
        "a_form_refilled_while_another_client_is_served",
    ],
)
def test_a_refilled_dict_gives_no_finding_that_could_quote_another_client(findings, name):
    assert findings(name) == []


def test_turns_that_only_a_reply_links_are_compared_but_not_quoted(findings):
    [finding] = findings("fresh_dicts_edited_between_two_turns")
    assert (finding["rule"], finding["code"]["function"]) == ("changed_statement", "ask")
    assert "서명했습니다" in finding["evidence"]["after"]
    assert "before" not in finding["evidence"]


def test_a_list_is_followed_through_shallow_copies_of_its_message(findings):
    [finding] = findings("a_shared_list_edited_behind_shallow_copies")
    assert finding["proof"] == "observed"
    assert finding["evidence"]["after"].endswith("의뢰인의 과실이 큼")


def test_the_apps_from_public_reports_raise_their_alarms(tmp_path):
    findings = analysed(
        "incidents.py", tmp_path, *(REPORTS / name / "app.py" for name in RUN_CASES)
    )
    kinds = {
        name: [f["kind"] for f in findings(name) if f["severity"] != "info"] for name in RUN_CASES
    }
    assert kinds == RUN_CASES
