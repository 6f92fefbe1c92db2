import json

import pytest

from tests.support.cli import lextrace, lextrace_json
from tests.support.library import commit, decisions, lending_act

TRACE = "ab" * 16
NOON_2014 = 1_400_000_000 * 10**9


def answer_file(folder, answer):
    said = {"openinference.span.kind": "AGENT", "input.value": "질문", "output.value": answer}
    span = {
        "traceId": TRACE,
        "spanId": "cd" * 8,
        "name": "agent",
        "startTimeUnixNano": NOON_2014,
        "endTimeUnixNano": NOON_2014 + 1,
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in said.items()],
    }
    file = folder / "answer.otlp.json"
    file.write_text(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}))
    return file


@pytest.fixture
def env(tmp_path):
    commit(decisions(tmp_path / "precedent-kr"))
    return {
        "XDG_DATA_HOME": str(tmp_path / "data"),
        "LEXTRACE_STATUTES_REPOSITORY": lending_act(tmp_path / "legalize-kr").as_uri(),
        "LEXTRACE_PRECEDENTS_REPOSITORY": (tmp_path / "precedent-kr").as_uri(),
    }


def test_the_synced_library_is_found_with_no_option(tmp_path, env):
    synced = lextrace("statutes", "sync", "--all", env=env).stdout
    assert "1 law in 4 versions. The latest was promulgated on 2025-01-01. 3 decisions." in synced
    assert "up to date" in lextrace("statutes", "sync", "--all", env=env).stdout

    answer = "도서대여법 제1조, 제3조와 대법원 2001다100 판결을 보십시오."
    cited = lextrace_json("cite", input=answer, env=env)
    assert [verdict["status"] for verdict in cited] == ["verified", "deleted", "overruled"]

    lextrace("import", answer_file(tmp_path, answer), env=env)
    audit = lextrace_json("audit", TRACE, env=env)
    held = {"laws": 1, "versions": 4, "newest_law": "2025-01-01", "decisions": 3}
    assert audit["library"].items() >= held.items()
    assert "1 law in 4 versions." in lextrace("audit", TRACE, "--html", env=env).stdout
    then = audit["citations"]
    assert [verdict["status"] for verdict in then] == ["verified"] * 3
    assert then[1]["amendment"]["effective"] == "2020-01-01"
    later = lextrace_json("audit", TRACE, "--as-of", "2022-01-01", env=env)["citations"]
    assert [verdict["severity"] for verdict in later] == [None, "error", "warning"]

    overtaken = lextrace_json("statutes", "overtaken", env=env)
    assert [(row["citation"], row["day"], row["trace_ids"]) for row in overtaken] == [
        ("2001다100", "2021-05-06", [TRACE]),
        ("도서대여법 제3조", "2020-01-01", [TRACE]),
    ]


def test_if_one_repository_fails_the_other_is_still_indexed(tmp_path, env):
    env["LEXTRACE_PRECEDENTS_REPOSITORY"] = (tmp_path / "missing").as_uri()
    done = lextrace("statutes", "sync", "--all", env=env, status=2)
    assert "git fetch failed" in done.stderr
    assert "1 law in 4 versions" in done.stdout
