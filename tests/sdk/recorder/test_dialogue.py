"""The question and the answer are found in bodies of every usual shape, and nothing else is."""

import gzip
import json
from urllib.parse import urlencode

import pytest

from lextrace.recorder._requests.bodies import request_fields, response_fields
from lextrace.recorder._requests.dialogue import Corpus, find_answer, find_question
from lextrace.recorder._settings import Settings

QUESTION = "저는 보증 계약서에 서명하지 않았습니다. 그래도 빚을 갚아야 하나요?"
EARLIER = "친구가 대출을 받을 때 저를 보증인으로 적어 냈다고 은행에서 어제 연락이 왔습니다."
DRAFT = "보증은 서명이 있는 서면으로 해야 효력이 있습니다.\n채권자에게 계약서 사본을 요구하십시오."
ASIDE = "쟁점은 보증의 방식이므로 민사 담당이 맡는 것이 좋겠습니다."
NOTICE = "\n\n※ 이 답변은 법률 자문이 아닙니다."
JSON, SSE = "application/json", "text/event-stream"
MULTIPART = (
    '--b\r\ncontent-disposition: form-data; name="facts"\r\n\r\n'
    f"{QUESTION}\r\n"
    '--b\r\ncontent-disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    f"{EARLIER}\r\n--b--\r\n"
)


def encoded(body):
    return (body if isinstance(body, str) else json.dumps(body)).encode()


def asked(body, kind=JSON, query="", sent=f"{EARLIER}\n질문: {QUESTION} (ko)", names=()):
    return find_question(request_fields(query, kind, encoded(body)), Corpus([sent]), names)


def answered(body, kind=JSON, written=(ASIDE, DRAFT), names=(), unfinished=False):
    fields = response_fields(kind, "", encoded(body))
    return find_answer(fields, Corpus(written), names, unfinished=unfinished)


def said(role, content):
    return {"role": role, "content": content}


def events(*listed):
    return "".join(
        (f"event: {name}\r\n" if name else "") + f"data: {encoded(data).decode()}\r\n\r\n"
        for name, data in listed
    )


def streamed(make, name=""):
    return [(name, make(DRAFT[at : at + 5])) for at in range(0, len(DRAFT), 5)]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"lang": "ko", "facts": QUESTION}, JSON),
        ({"document": EARLIER, "question": QUESTION}, JSON),
        ({"history": [said("user", EARLIER)], "words": QUESTION}, JSON),
        ({"chatHistory": [{"question": EARLIER}], "userQuestion": QUESTION}, JSON),
        (
            {"messages": [said("user", EARLIER), said("assistant", DRAFT), said("user", QUESTION)]},
            JSON,
        ),
        ({"messages": [said("user", [{"type": "text", "text": QUESTION}])]}, JSON),
        ({"messages": [said("user", EARLIER), said("assistant", DRAFT)], "words": QUESTION}, JSON),
        ({"messages": [said("user", QUESTION), said("assistant", "")], "memo": EARLIER}, JSON),
        ({"turns": [{"isUser": True, "text": text} for text in (EARLIER, QUESTION)]}, JSON),
        ({"prompt": EARLIER, "user_input": QUESTION}, JSON),
        ({"contract": EARLIER, "facts": QUESTION}, JSON),
        ({"query_lang": "ko", "facts": QUESTION}, JSON),
        ({"input": {"input": QUESTION}, "config": {}}, JSON),
        ({"userRequest": {"utterance": QUESTION, "lang": "ko"}}, JSON),
        ({"query": QUESTION}, "application/x-www-form-urlencoded"),
        (urlencode({"words": QUESTION, "csrf": "a1"}), "application/x-www-form-urlencoded"),
        (MULTIPART, "multipart/form-data; boundary=b"),
        ("\ufeff" + json.dumps({"query": QUESTION}), JSON),
        (QUESTION, "text/plain; charset=utf-8"),
    ],
)
def test_the_question_is_the_clients_latest_words(body, kind):
    assert asked(body, kind) == QUESTION


def test_a_question_may_be_in_the_address():
    assert asked("", "", query=urlencode({"q": QUESTION, "lang": "ko"})) == QUESTION


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ({"facts": QUESTION}, "저는 보증 계약서에 서명했습니다. 그래도 빚을 갚아야 하나요?"),
        ({"message": "서명하지 않았습니다."}, "접수: 서명했습니다."),
        (
            {"facts": "I did not sign the guarantee. Must I pay?"},
            "I did sign the guarantee. Must I pay?",
        ),
        ({"message": "네", "history": [said("user", EARLIER)]}, f"{EARLIER}\n네"),
    ],
)
def test_a_question_is_found_though_it_is_short_or_was_changed(body, sent):
    assert asked(body, sent=sent) == next(iter(body.values()))


@pytest.mark.parametrize(
    "body",
    [
        {"memo": "모델에게는 보내지 않는 사무실 메모입니다", "lang": "ko"},
        {"password": QUESTION},
        {"client_name": QUESTION},
        "[" * 100_000,
        '{"query": "잘린',
    ],
    ids=["not sent", "a credential", "a name", "too deep", "cut"],
)
def test_no_other_field_is_taken_for_the_question(body):
    assert asked(body) is None


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"question": QUESTION, "response": DRAFT + NOTICE, "status": "SUCCESS"}, JSON),
        ({"data": {"body": DRAFT + NOTICE}, "deliberation": [{"text": ASIDE * 3}]}, JSON),
        ({"result": "요청이 처리되었습니다.", "data": {"text": DRAFT + NOTICE}}, JSON),
        ({"messages": [said("assistant", ASIDE), said("assistant", DRAFT + NOTICE)]}, JSON),
        ({"answer": DRAFT, "disclaimer": NOTICE.strip()}, JSON),
        ({"answer": DRAFT + NOTICE, "draft_answer": DRAFT * 2}, JSON),
        ({"answer_with_citations": DRAFT + NOTICE, "summary": ASIDE}, JSON),
        ({"queryResult": {"fulfillmentText": DRAFT + NOTICE}}, JSON),
        ({"outputs": [{"simpleText": {"text": text}} for text in (DRAFT, NOTICE.strip())]}, JSON),
        (f'f:{{}}\n0:{json.dumps(DRAFT)}\n0:{json.dumps(NOTICE)}\n2:["{EARLIER}"]\n', "text/plain"),
        (
            events(
                ("", {"kind": "thinking", "text": ASIDE}),
                *streamed(lambda text: {"kind": "token", "text": text}),
                ("footer", {"text": NOTICE}),
            ),
            SSE,
        ),
        (events(*streamed(lambda text: {"text": text}), ("", {"text": DRAFT + NOTICE})), SSE),
        (json.dumps(DRAFT + NOTICE), JSON),
        (DRAFT + NOTICE, "text/html; charset=utf-8"),
        (
            events(
                ("status", {"text": ASIDE}),
                *streamed(lambda text: {"text": text}, "chunk"),
                ("disclaimer", {"text": NOTICE}),
            ),
            SSE,
        ),
        (
            events(
                *streamed(lambda text: {"choices": [{"delta": {"content": text}}]}),
                ("", {"choices": [{"delta": {"content": NOTICE}}]}),
                ("", "[DONE]"),
            ),
            SSE,
        ),
        (
            events(
                *streamed(lambda text: {"type": "token", "token": text}),
                ("", {"type": "token", "token": NOTICE}),
                ("", {"type": "done", "answer": DRAFT}),
            ),
            SSE,
        ),
        (
            events(
                *streamed(lambda text: {"text": text.replace("사본", "원본")}, "answer_chunk"),
                ("answer_chunk", {"text": " 민법 제9999조"}),
                ("answer_replace", {"text": DRAFT + NOTICE}),
                ("answer_done", {"leader": "민사 담당"}),
            ),
            SSE,
        ),
        (events(*(("", {"text": (DRAFT + NOTICE)[:end]}) for end in (9, 30, 999))), SSE),
        (
            "".join(json.dumps({"delta": text}) + "\n" for text in (DRAFT, NOTICE)),
            "application/x-ndjson",
        ),
    ],
)
def test_the_answer_is_what_was_delivered(body, kind):
    assert answered(body, kind) == DRAFT + NOTICE


def test_a_stream_of_bare_text_and_a_compressed_body_are_read():
    assert (
        answered("data: 민법 제\n\ndata: 428\n\ndata: 조의2\n\n", SSE, ["민법 제428조의2"])
        == "민법 제428조의2"
    )
    quoting = 'data: 이른바 \n\ndata: "보증"\n\ndata: [END]\n\n'
    assert answered(quoting, SSE, ['이른바 "보증"']) == '이른바 "보증"'
    [field] = response_fields(JSON, "gzip", gzip.compress(encoded({"answer": DRAFT})))
    assert field.text == DRAFT


def test_an_answer_in_several_parts_is_kept_whole():
    conclusion, basis = DRAFT.split("\n")
    body = {"id": "a1", "answer": {"conclusion": conclusion, "basis": [basis]}}
    assert answered(body) == f"{conclusion}\n\n{basis}"


def test_the_apps_own_words_in_the_models_place_are_the_answer():
    refusal = "근거를 확인하지 못해 답변을 드릴 수 없어요."
    assert answered({"response": refusal, "deliberation": [{"text": ASIDE}]}) == refusal
    assert answered({"answer": refusal, "raw_output": DRAFT, "note": ASIDE}) == refusal


def test_a_stream_that_the_client_left_has_the_part_that_it_got():
    part = events(*streamed(lambda text: {"text": text})[:4])
    assert answered(part, SSE, written=(), unfinished=True) == DRAFT[:20]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"message": "저장했습니다. 고맙습니다.", "token": DRAFT}, JSON),
        (f'<html><input name="csrf" value="a1">{DRAFT}</html>', "text/html"),
        (DRAFT, "application/pdf"),
    ],
)
def test_no_other_part_of_a_response_is_taken_for_the_answer(body, kind):
    assert answered(body, kind) is None


def test_a_setting_names_the_fields(monkeypatch):
    monkeypatch.setenv("LEXTRACE_QUESTION_FIELD", "missing, case.summary")
    settings = Settings.resolve(answer_field="memo.text")
    body = {"query": QUESTION, "case": {"summary": "보증"}}
    assert asked(body, names=settings.question_fields) == "보증"
    stream = events(("chunk", {"text": DRAFT}), ("memo", {"text": "가"}), ("memo", {"text": "나"}))
    assert answered(stream, SSE, names=settings.answer_fields) == "가나"
