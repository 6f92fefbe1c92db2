"""Text that only seems to come from a source grounds no citation."""

import json

import pytest

from lextrace.legal import verify
from lextrace_collectors.checks.context import Context
from lextrace_collectors.checks.grounding import grounds
from tests.support.evidence import agent, llm, reply, tool, trace_of, user

TEXT = (
    "민법 제750조(불법행위의 내용) 고의 또는 과실로 타인에게 손해를 가한 자는 배상할 책임이 있다."
)
NOTES = f"검토 의견입니다.\n{TEXT}\n따라서 가능합니다."
ASKED, ANSWER = "배상을 받을 수 있나요?", "민법 제750조에 따라 청구할 수 있습니다."
RECORDED = {"lextrace.hops": json.dumps({"model": {"request": "m"}})}


def is_grounded(*steps, prompt, attributes=None):
    compose = llm("compose", [user(prompt)], reply(ANSWER), attributes, parent="ask", at=9)
    trace = trace_of(agent("ask", question=ASKED, answer=ANSWER, lasts=60), *steps, compose)
    return bool(grounds(trace, verify(ANSWER), Context()))


@pytest.mark.parametrize(
    ("wrote", "pasted"),
    [
        (NOTES, NOTES[:-5]),
        (NOTES, json.dumps({"notes": NOTES}, ensure_ascii=False)),
        (json.dumps({"opinion": TEXT}, ensure_ascii=False), TEXT),
    ],
)
def test_what_a_specialist_recited_grounds_nothing_however_it_is_pasted(wrote, pasted):
    assert is_grounded(prompt=pasted)
    assert not is_grounded(llm("review", [user(ASKED)], reply(wrote), parent="ask"), prompt=pasted)


def test_an_agent_called_as_a_tool_grounds_nothing_under_a_label():
    expert = tool("expert", {}, f"전문가: {NOTES}", parent="ask", at=1, lasts=3)
    recites = llm("review", [user(ASKED)], reply(NOTES), parent="expert", at=2)
    assert is_grounded(expert, prompt=ASKED)
    assert not is_grounded(expert, recites, prompt=ASKED)


def test_a_result_that_the_recorder_saw_no_model_get_grounds_nothing():
    lookup = tool("get_article", {}, json.dumps({"text": TEXT}), parent="ask")
    assert not is_grounded(lookup, prompt=ASKED, attributes=RECORDED)
    assert is_grounded(lookup, prompt=f"{ASKED} {json.dumps(TEXT[20:])}", attributes=RECORDED)
    assert is_grounded(lookup, prompt=ASKED)
