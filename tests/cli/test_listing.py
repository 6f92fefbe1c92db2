from datetime import datetime

import pytest

from lextrace_cli.moments import moment_ns
from lextrace_collectors.errors import UserError
from lextrace_collectors.store import Store
from lextrace_collectors.store.index.findings import findings
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import trace_id
from tests.support.turns import ANSWER, ingest, orphan, turn


@pytest.fixture
def db(tmp_path):
    path = str(tmp_path / "store.db")
    with Store(path) as store:
        ingest(store, *turn(1, "[red]해고\x1b[2J"), *turn(2), orphan(2))
    return path


def test_traces_are_listed_newest_first_and_can_be_searched(db):
    assert [t["trace_id"] for t in lextrace_json("traces", "--db", db)] == [
        trace_id(2),
        trace_id(1),
    ]
    [found] = lextrace_json("traces", "--search", "해고", env={"LEXTRACE_DB": db})
    expected = {
        "start": "2026-05-28T20:27:40+00:00",
        "duration_ms": 2000,
        "span_count": 2,
        "llm_calls": 1,
        "tool_calls": 0,
        "input_tokens": 100,
        "output_tokens": 20,
        "answer": ANSWER,
        "errors": 0,
        "warnings": 0,
    }
    assert {key: found[key] for key in expected} == expected


def test_a_question_stays_text_in_the_terminal(db):
    assert "[red]해고 [2J" in lextrace("traces", "--db", db).stdout


def test_findings_can_gate_a_pipeline(db):
    [finding] = lextrace_json("findings", "--db", db, "--fail-on", "warning", status=1)
    assert (finding["trace_id"], finding["proof"]) == (trace_id(2), "inferred")
    assert finding["message"][:40] in lextrace("findings", "--db", db, "--fail-on", "error").stdout
    assert (
        lextrace_json("findings", "--db", db, "--trace", trace_id(1), "--fail-on", "warning") == []
    )
    assert "no trace" in lextrace("findings", "--db", db, "--trace", trace_id(3), status=2).stderr


def test_recheck_restores_findings_with_their_ids(db):
    before = lextrace_json("findings", "--db", db)
    with Store(db) as store, store._db.write() as connection:
        connection.execute(findings.delete())
    assert "0 traces" in lextrace("recheck", "--db", db, "--until", "2026-01-01").stdout
    assert "2 traces" in lextrace("recheck", "--db", db).stdout
    assert lextrace_json("findings", "--db", db) == before != []


@pytest.mark.parametrize(
    "typed",
    ["2026-03-01", "2026/3/1", "2026. 3. 1.", "2026년 3월 1일", "20260301", "2026-03-01 00:00"],
)
def test_a_date_may_be_spelt_as_people_do(typed):
    assert moment_ns(typed) == int(datetime(2026, 3, 1).astimezone().timestamp()) * 10**9


def test_a_range_ends_with_its_last_day():
    assert moment_ns("2026-03-01", end_of_day=True) == moment_ns("2026-03-02")


@pytest.mark.parametrize(("typed", "cause"), [("03/01/2026", "year first"), ("2026-02-30", "day")])
def test_an_ambiguous_or_impossible_date_is_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        moment_ns(typed)
