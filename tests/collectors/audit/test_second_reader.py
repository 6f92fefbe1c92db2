"""A model's opinion is recorded as such, and only if it quotes both texts."""

import json

import pytest

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.audit import audit_of
from lextrace_collectors.audit.as_json import as_json
from lextrace_collectors.audit.opinions import ask_second_reader
from lextrace_collectors.audit.report import report
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.second_reader import ReaderSettings
from lextrace_collectors.settings.store import AnalysisSettings
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import trace_id
from tests.support.reader import scripted_reader
from tests.support.statutes import write_statute
from tests.support.turns import QUESTION, ingest, turn

SENTENCES = (
    "도서대여법 제1조는 법의 목적을 밝힙니다.",
    "도서대여법 제2조에 따라 고서도 빌릴 수 있습니다.",
    "도서대여법 제2조의2에 따라 연체료를 냅니다.",
)
ANSWER = " ".join(SENTENCES)
REPLIES = {
    "도서대여법 제1조": ("supports", "목적을 밝힙니다", "사항을 정한다"),
    "도서대여법 제2조": ("contradicts", "고서도 빌릴 수", "대여하지 아니한다"),
    "도서대여법 제2조의2": ("contradicts", "연체료를 냅니다", "연체료는 받지 아니한다"),
}


@pytest.fixture
def audited(store, tmp_path):
    write_statute(tmp_path)
    ingest(store, *turn(1, answer=ANSWER))
    settings = AnalysisSettings(statutes=tmp_path)
    return lambda: audit_of(store, load_trace(store, trace_id(1)), settings)


def test_opinions_are_recorded_and_one_with_an_invented_quotation_is_dropped(store, audited):
    with scripted_reader(REPLIES) as (url, requests):
        before = audited()
        assert requests == []
        ask_second_reader(store, before, ReaderSettings(reader_url=url, reader_model="m"), "kim")
    audit = audited()
    assert [cited.standing for cited in audit.cited] == ["exists", "doubtful", "exists"]
    assert audit.findings == before.findings and audit.intact
    assert as_json(audit)["citations"][2]["opinions"][0]["reply"] is None
    page = report(audit, "en").decode()
    assert "Opinion of the model m, not a finding" in page and "받지 아니한다" not in page
    sent = [json.loads(request["messages"][-1]["content"]) for request in requests]
    assert [each["claim"] for each in sent] == list(SENTENCES)
    assert QUESTION not in json.dumps(requests, ensure_ascii=False)


def test_a_failure_names_its_cause_and_keeps_the_opinions_so_far(store, audited):
    with scripted_reader({"도서대여법 제1조": REPLIES["도서대여법 제1조"]}) as (url, _):
        settings = ReaderSettings(reader_url=url, reader_model="m", reader_key="sk-private")
        with pytest.raises(UserError, match=r"127\.0\.0\.1:\d+ failed: HTTP 500$"):
            ask_second_reader(store, audited(), settings, "kim")
    assert [len(cited.opinions) for cited in audited().cited] == [1, 0, 0]


def test_a_reader_is_scored_on_labelled_answers_and_asked_only_on_request(tmp_path):
    write_statute(tmp_path)
    labels = [
        {"start": ANSWER.index(sentence), "end": ANSWER.index(sentence) + 13, "label": label}
        for sentence, label in zip(SENTENCES, ("right", "misstated", "right"), strict=True)
    ]
    file = tmp_path / "answers.jsonl"
    file.write_text(json.dumps({"text": ANSWER, "citations": labels}))
    with scripted_reader(REPLIES) as (url, requests):
        env = {"LEXTRACE_READER_URL": url, "LEXTRACE_READER_MODEL": "m"}
        env["LEXTRACE_STATUTES"] = str(tmp_path)
        lextrace("cite", input=ANSWER, env=env)
        assert requests == []
        assert "says otherwise" in lextrace("cite", "--second-reader", input=ANSWER, env=env).stdout
        score = lextrace_json("score-reader", file, env=env)
    measures = ("total", "doubted", "dropped", "marked_by_checks")
    assert [score["wrong"][measure] for measure in measures] == [1, 1, 0, 0]
    assert [score["right"][measure] for measure in measures] == [2, 0, 1, 0]
