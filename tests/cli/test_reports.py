"""Files in the shape of public bug reports import with the right figures."""

import json

import pytest

from tests.conftest import DATA
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import evidence_of

REPORTS = sorted(DATA.glob("reports/*/input.*"))


def test_each_reported_file_gives_its_summary(tmp_path):
    db = ("--db", tmp_path / "store.db")
    lextrace("import", *REPORTS, *db)
    summaries = {summary["trace_id"]: summary for summary in lextrace_json("traces", *db)}
    assert len(summaries) == len(REPORTS) > 0
    for path in REPORTS:
        expected = json.loads(path.with_name("expected.json").read_text("utf-8"))["expect"]
        [evidence] = evidence_of(path)
        found = {key: summaries[evidence.trace_id][key] for key in expected}
        assert found == pytest.approx(expected), path.parent.name
