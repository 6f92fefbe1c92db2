"""Which answers a reviewer is led to: by a hint, or by a provision that they cite."""

from lextrace.legal import extract
from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.audit import audit_of, reviews
from lextrace_collectors.settings.store import AnalysisSettings
from lextrace_collectors.store.index.scope import EVERYTHING
from tests.support.otlp import trace_id
from tests.support.statutes import write_statute
from tests.support.turns import ingest, turn


def test_a_hint_lifts_an_answer_after_the_alarms_and_is_no_alarm(store, tmp_path):
    write_statute(tmp_path)
    answers = (
        "도서대여법 제1조가 있습니다.",
        '도서대여법 제1조는 "이 법은 대여에 관한 사항을 정한다"고 규정합니다.',
        "도서대여법 제99조가 있습니다.",
    )
    ingest(store, *(span for n, said in enumerate(answers, 1) for span in turn(n, answer=said)))
    settings = AnalysisSettings(statutes=tmp_path)
    _, hinted, _ = (audit_of(store, load_trace(store, trace_id(n)), settings) for n in (1, 2, 3))
    assert (hinted.alarms, hinted.cited[0].standing) == ([], "doubtful")
    assert store.review_queue.flagged(EVERYTHING, limit=9) == [trace_id(3), trace_id(2)]
    assert store.review_queue.sample(EVERYTHING, "0", 9) == [trace_id(1)]
    reviews.sign_off(store, hinted, "approved", "", "reviewer")
    assert store.review_queue.flagged(EVERYTHING, limit=9) == [trace_id(3)]


def test_a_provision_is_found_inside_a_cited_range(store):
    answer = "형법 제329조부터 제332조까지, 민법 제1조, 제9조와 상법 제4조 제1항 내지 제3항"
    ingest(store, *turn(1, answer=answer))
    inside = "형법 제329조, 제330조, 제331조의2, 제332조, 상법 제4조 제2항"
    outside = "형법 제328조, 제332조의2, 민법 제5조, 제330조, 상법 제4조 제4항"
    assert [len(store.citations.citing(c)) for c in extract(inside)] == [1] * 5
    assert [len(store.citations.citing(c)) for c in extract(outside)] == [0] * 5
