"""What a finding says of a faulty tool call's sequel is what the record shows."""

import json

import pytest

from tests.support.evidence import findings_of, llm, request, tool, trace_of, user

SCHEMA = {
    "type": "object",
    "properties": {"law": {"type": "string"}, "article": {"type": "integer"}},
    "required": ["law", "article"],
    "additionalProperties": False,
}
OFFERED = {
    "gen_ai.tool.definitions": json.dumps(
        [{"type": "function", "name": "get_article", "parameters": SCHEMA}]
    )
}
RIGHT = {"law": "민법", "article": 750}


def asks(call_id, **arguments):
    return llm(call_id, [user("질문")], request(call_id, **arguments), OFFERED)


def first_fault(*spans):
    return next(f for f in findings_of(trace_of(*spans)) if f.evidence.get("call_id") == "one")


@pytest.mark.parametrize(
    ("again", "ran", "retry"),
    [
        (RIGHT, {"returned": "고의 또는 과실로"}, "succeeded"),
        (RIGHT, {"returned": '{"error": null, "text": "고의"}'}, "succeeded"),
        (RIGHT, {"returned": None, "failed": True}, "failed"),
        (RIGHT, {"returned": "Error: the service is down"}, "failed"),
        (RIGHT, {"returned": '{"error": "no such article"}'}, "failed"),
        (RIGHT, {"returned": '{"success": false, "code": 429}'}, "failed"),
        (RIGHT, {"returned": '{"status": "error", "code": 500}'}, "failed"),
        (RIGHT, {"returned": "해당 조문을 찾을 수 없습니다."}, "failed"),
        (RIGHT, {"returned": "법령 조회 실패: timeout"}, "failed"),
        (RIGHT, None, "unseen"),
        ({"law": "민법"}, None, "failed"),
        ({"law": "형법", "article": 750}, {"returned": "본문"}, "different"),
        ({"law": "민법", "article": 751}, {"returned": "본문"}, "different"),
    ],
)
def test_a_retry_succeeded_only_if_it_asked_the_same_and_got_a_result(again, ran, retry):
    run = [tool("get_article", again, **ran)] if ran else []
    found = first_fault(asks("one", law="민법", article="제750조"), asks("two", **again), *run)
    assert found.evidence["retry"] == retry


def test_a_mistyped_name_that_was_put_right_is_a_retry():
    call = {"name": "get_articel", "id": "one", "arguments": json.dumps(RIGHT)}
    judged = {"lextrace.calls": json.dumps([{**call, "problems": [{"rule": "unknown_tool"}]}])}
    mistyped = llm("one", [user("질문")], attributes=judged)
    found = first_fault(mistyped, asks("two", **RIGHT), tool("get_article", RIGHT, "본문"))
    assert found.evidence["retry"] == "succeeded"


def test_what_was_passed_on_unparsed_is_sent_and_not_received():
    extra = {**RIGHT, "as_of": "2020"}
    for seen, key in ((extra, "sent"), (RIGHT, "received")):
        recorded = {"lextrace.tool.received": json.dumps(seen)}
        evidence = first_fault(
            asks("one", **extra), tool("get_article", extra, "본문", recorded)
        ).evidence
        assert {k: json.loads(evidence[k]) for k in ("sent", "received") if evidence.get(k)} == {
            key: seen
        }
