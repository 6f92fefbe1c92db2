"""Outside the audit too, an answer reads as the client saw it and not as raw Markdown."""

from tests.dashboard.headless import pages_store, send, shown
from tests.support.otlp import trace_id, traces
from tests.support.turns import turn

TABLE = "| 구분 | 기간 |\n|---|---|\n| 구제신청 | 3개월 |"
ANSWER = f"## 결론\n\n해고는 **무효**입니다. <b>굵게</b>\n\n{TABLE}"


def test_lists_drop_the_signs_and_pages_apply_them(tmp_path):
    with pages_store(tmp_path / "traces.db") as store:
        send(store, traces(*turn(1, answer=ANSWER, **{"gen_ai.conversation.id": "c"})))
        row = "결론 해고는 무효입니다. &lt;b&gt;굵게&lt;/b&gt; 구분 기간 구제신청 3개월"
        assert row in shown("traces")
        assert "해고는 <mark>무효</mark>입니다." in shown("traces", q="무효")
        for page in (shown("traces", conversation="c"), shown("trace", id=trace_id(1))):
            assert "<strong>무효</strong>" in page
            assert "<b>굵게" not in page
