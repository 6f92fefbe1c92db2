import pytest

from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from tests.support.evidence import (
    TRACE_ID,
    agent,
    alarms_of,
    llm,
    reply,
    request,
    result,
    system,
    trace_of,
    user,
)

FACTS = (
    "홍길동은 3월 2일 보증금 5,000만 원을 지급했습니다. "
    "연락처는 010-1234-5678입니다. 돌려받지 못했습니다."
)
LOOKUP = request("call_1", law="민법", article=750)
ARTICLE = result(
    "call_1", "고의 또는 과실로 손해를 가한 자는 배상할 책임이 있다. 둘째 문장이다. 끝이다."
)
COUNSEL = system("법률 상담을 하십시오.")


def replay(before, after, instructions=COUNSEL):
    return trace_of(
        llm("first", [COUNSEL, user(before)], LOOKUP),
        llm("second", [instructions, user(after), LOOKUP, ARTICLE], reply("됩니다.")),
    )


def rules(*calls):
    return [alarm.rule for alarm in alarms_of(trace_of(*calls))]


def test_the_evidence_shows_both_versions_and_who_read_the_second():
    changed = [user(FACTS + " 과실은 제게 있습니다."), LOOKUP, ARTICLE]
    trace = trace_of(
        agent("research"),
        llm("first", [user(FACTS)], LOOKUP, parent="research"),
        llm("second", changed, reply("초안"), parent="research"),
        llm("third", [*changed, reply("초안")], reply("답변"), parent="research"),
    )
    [alarm] = alarms_of(trace)
    assert (alarm.kind, alarm.severity, alarm.proof) == ("mutation", "warning", "inferred")
    assert (alarm.span_id, alarm.culprit) == ("second", None)
    assert alarm.evidence == {
        "role": "user",
        "before": FACTS,
        "after": FACTS + " 과실은 제게 있습니다.",
        "sent_by": "first",
        "sent_in": TRACE_ID,
        "read_by": ["second", "third"],
        "readers": [
            {"span_id": name, "name": name, "agent": "research", "kind": "llm"}
            for name in ("second", "third")
        ],
    }
    assert "“research”" in alarm.message()
    assert "‘research’" in alarm.message("ko")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FACTS, FACTS.replace("5,000", "500")),
        (FACTS, FACTS.replace("못했", "않았")),
        (FACTS, FACTS.replace("연락처는 010-1234-5678입니다. ", "")),
        (FACTS, FACTS.replace("홍길동", "[이름]").replace("3월", "4월")),
        (FACTS, FACTS + "[검토 완료]"),
        (FACTS, FACTS + "\n\n요약: 의뢰인의 주장은 근거가 약함"),
        (FACTS, FACTS.replace("3월", "4월") + " 전문가 의견입니다." * 30),
        ("제가 신호를 위반한 것 같기도 합니다.", "제가 신호를 위반했습니다."),
        ("원고가 피고를 때렸습니다.", "피고가 원고를 때렸습니다."),
        ("이자는 3.5%입니다.", "이자는 35%입니다."),
        ("I did not sign the lease.", "I did sign the lease."),
        ("네", "아니요"),
        ("근거는 [민법 제750조] 입니다.", "근거는 [민법 제75조] 입니다."),
        ('{"courts": ["서울고등법원"]}', '{"courts": ["서울고등법원", "대법원"]}'),
        ('{"claim": "deposit", "amount": 5000}', '{"amount":500,"claim":"deposit"}'),
    ],
)
def test_words_added_or_changed_are_a_mutation(before, after):
    [alarm] = alarms_of(replay(before, after))
    assert (alarm.evidence["before"], alarm.evidence["after"]) == (before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FACTS, FACTS[:30]),
        (FACTS, FACTS[20:]),
        (FACTS, FACTS[:55] + "…"),
        (FACTS, FACTS[:25] + " (중략) " + FACTS[-25:]),
        (FACTS, FACTS[:50] + "\nOutput truncated, 14 more characters"),
        (FACTS, FACTS.replace("홍길동", "홍*동").replace("1234", "****")),
        (FACTS, FACTS.replace("홍길동", "<PERSON>").replace("010-1234-5678", "PHONE_NUMBER")),
        (FACTS, FACTS.replace("010-1234-5678", "(개인정보 삭제)")),
        (FACTS, FACTS.replace("010-1234-5678", "[REDACTED_PHONE]")),
        (FACTS.replace("홍길동", "[NAME_1]"), FACTS),
        (FACTS, "__REDACTED__"),
        (
            FACTS,
            "의뢰인은 임대인에게서 보증금을 반환받지 못하였다며 구제 방법을 묻는다.",
        ),
        (FACTS, f"Summary of the conversation so far: a deposit dispute.\n\n{FACTS}"),
        (FACTS, f"<statement>{FACTS}</statement>"),
        (FACTS, f"client: {FACTS}"),
        (FACTS, FACTS.replace(". ", ".\n")),
        (f"자료: 민법 제618조\n질문: {FACTS}", FACTS),
        ("가나다라마" * 20, "가나다라마" * 30),
        ('{"a": "민법", "b": [1, 2]}', '{"b":[1,2],"a":"\\ubbfc\\ubc95"}'),
    ],
)
def test_routine_edits_of_a_history_are_no_alarm(before, after):
    assert alarms_of(replay(before, after)) == []


def test_another_agent_may_put_its_own_prompt_around_the_statement():
    reviewer = system("답변을 검토하십시오.")
    assert alarms_of(replay(FACTS, f"다음 사실관계를 검토하라. {FACTS}", reviewer)) == []
    assert alarms_of(replay(FACTS, f"{FACTS} 소멸시효는 지났", reviewer)) != []


def test_a_call_that_replays_no_history_has_its_own_prompt():
    assert not rules(
        llm("plan", [user(FACTS)], reply("계획")),
        llm("draft", [user(FACTS + " 계획대로 쓰십시오.")], reply("초안")),
    )


def test_a_changed_reply_request_and_result_are_each_found():
    answer = "민법 제750조에 따라 청구할 수 있습니다."
    history = [user(FACTS), LOOKUP, ARTICLE]
    changed = [
        user(FACTS),
        request("call_1", law="민법", article=75),
        result("call_1", ARTICLE["content"].replace("있다", "없다")),
        reply(answer.replace("있", "없")),
    ]
    assert rules(
        llm("first", history[:1], LOOKUP),
        llm("second", history, reply(answer)),
        llm("third", changed),
    ) == ["changed_reply", "changed_tool_result", "changed_tool_request"]


@pytest.mark.parametrize(
    "replayed",
    [
        [request("call_1", article="750", law="민법", as_of=None), ARTICLE],
        [LOOKUP, result("call_1", "[cleared]")],
        [LOOKUP, result("call_1", ARTICLE["content"].replace("둘째 문장이다. ", ""))],
        [LOOKUP, user(ARTICLE["content"])],
    ],
)
def test_repaired_requests_and_shortened_results_are_no_alarm(replayed):
    assert not rules(
        llm("first", [user(FACTS)], LOOKUP),
        llm("second", [user(FACTS), LOOKUP, ARTICLE], reply("초안입니다.")),
        llm("third", [user(FACTS), *replayed, reply("초안입니다.")]),
    )


def turns(*numbers):
    return [m for n in numbers for m in (user(f"{n}번 자료를 보냅니다."), reply("확인했습니다."))]


def test_a_sliding_window_over_look_alike_turns_is_no_alarm():
    calls = [
        llm(f"call {n}", turns(*range(max(n - 2, 0), n + 1))[:-1], reply("확인했습니다."))
        for n in range(12)
    ]
    assert not rules(*calls)


def test_examples_and_primed_openings_shared_by_unrelated_calls_are_no_alarm():
    calls = [
        llm(
            f"call {n}",
            [user(f"계약서 {n}호를 읽으십시오."), reply("네."), user("위법합니까?")],
            reply(f"{n}"),
        )
        for n in range(3)
    ]
    assert not rules(*calls)


def test_the_draft_that_was_chosen_is_not_a_changed_version_of_another():
    drafts = [reply(f"민법 제{article}조에 따라 청구할 수 있습니다.") for article in (750, 751)]
    assert not rules(
        llm("one", [user(FACTS)], drafts[0]),
        llm("two", [user(FACTS)], drafts[1]),
        llm("next", [user(FACTS), drafts[0], user("기한은요?")]),
    )


def test_agents_whose_provider_reuses_call_ids_are_not_confused():
    asked = {n: request("call_0", article=n) for n in (750, 751)}
    assert not rules(
        *(llm(f"ask {n}", [user(FACTS)], asked[n]) for n in asked),
        *(
            llm(f"read {n}", [user(FACTS), asked[n], result("call_0", f"제{n}조 본문")])
            for n in asked
        ),
    )


def test_two_user_messages_merged_for_a_provider_are_no_alarm():
    assert not rules(
        llm("first", [user(FACTS), user("어떻게 합니까?")], LOOKUP),
        llm("second", [user(f"{FACTS}\n어떻게 합니까?"), LOOKUP, ARTICLE]),
    )


def test_a_message_id_shows_an_addition_but_allows_a_correction():
    def calls(text):
        named = {"id": "0b6f1c9e-8d0a-4a53-9a57"}
        return llm("first", [user(FACTS) | named]), llm("second", [user(text) | named])

    assert rules(*calls(FACTS + " 내부 메모입니다.")) == ["changed_statement"]
    assert not rules(*calls(FACTS.replace("2일", "12일")))


def test_earlier_turns_are_loaded_only_for_a_trace_that_replays_one():
    loads = []
    context = Context(earlier=lambda: loads.append("loaded") or ())
    check(replay(FACTS, FACTS), context)
    assert loads == []
    check(trace_of(llm("call", [user(FACTS), reply("네."), user("그러면요?")])), context)
    assert loads == ["loaded"]


def test_one_word_is_found_in_a_message_of_megabytes():
    long = " ".join(f"사실{n}" for n in range(300_000))
    assert len(alarms_of(replay(long, long.replace("사실150000 ", "거짓 ")))) == 1
