"""What the pages say of a changed statement and a cut answer. No browser is needed."""

import json

import pytest

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.audit import phrases
from lextrace_collectors.audit.assembly import audit_of
from lextrace_collectors.reports.later_readers import later_readers
from lextrace_collectors.settings.store import AnalysisSettings
from tests.dashboard.headless import pages_store, shown
from tests.support.otlp import span, trace_id
from tests.support.turns import ingest

SAID = "저는 합의서에 서명하지 않았습니다. 수리비는 300만 원입니다."
FLIPPED = SAID.replace("하지 않았", "했")
ANSWER = "수리비의 배상을 청구할 수 있습니다. 다만 3년이"


@pytest.fixture
def store(tmp_path):
    with pages_store(tmp_path / "traces.db") as store:
        yield store


def turn(number, question, *sent, finish="stop", user="kim"):
    start = number * 10**11
    roles = ("user", "assistant")
    history = [{"role": roles[n % 2], "content": text} for n, text in enumerate(sent)]
    root = {
        "lextrace.question": question,
        "lextrace.answer": f"{ANSWER}\n\n※ 일반 정보입니다.",
        "session.id": "s1",
        "user.id": user,
    }
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": ANSWER}]),
        "gen_ai.response.finish_reasons": finish,
        "code.file.path": "app/advice.py",
        "code.function.name": "compose",
        "code.line.number": 41,
    }
    return [
        span("POST /ask", number, 1, start=start, end=start + 10**9, **root),
        span("compose", number, 2, 1, start=start + 1, end=start + 10**8, **call),
    ]


def test_the_page_names_the_line_and_what_differs(store):
    ingest(store, *turn(1, SAID, FLIPPED))
    assert "app/advice.py:41 (compose)" in shown("trace", id=trace_id(1))
    page = shown("mutations", range="all")
    assert "app/advice.py:41 (compose)" in page
    assert "A negation was added or removed" in page


def test_later_turns_of_the_same_client_are_readers_even_after_a_second_edit(store):
    twice = FLIPPED.replace("300", "30")
    ingest(store, *turn(1, SAID, FLIPPED))
    ingest(store, *turn(2, "기한은요?", FLIPPED, ANSWER, "기한은요?"))
    ingest(store, *turn(3, "비용은요?", twice, ANSWER, "기한은요?", ANSWER, "비용은요?"))
    ingest(store, *turn(4, FLIPPED, FLIPPED, user="lee"))
    [first] = [found for found in store.findings.find() if found.trace_id == trace_id(1)]
    readers = later_readers(store, load_trace(store, trace_id(1)), first)
    assert [later.id for later, _ in readers] == [trace_id(2), trace_id(3)]


def test_a_cut_answer_heads_the_audit_and_has_a_page(store):
    ingest(store, *turn(1, SAID, SAID, finish="length"))
    audit = audit_of(store, load_trace(store, trace_id(1)), AnalysisSettings())
    tone, heading, _ = phrases.headline(audit, "en")
    assert (tone, audit.statement) == ("error", "unchanged")
    assert heading.startswith("The answer was cut off.")
    assert "다만 3년이" in shown("cut_answers", range="all")
