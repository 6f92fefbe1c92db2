import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace_collectors.ingest.redaction import Redactor
from lextrace_collectors.model.pseudonyms import PSEUDONYM

REDACTOR = Redactor(b"key", [r"의뢰인 [가-힣]{3}(?=님)"])
PERSONAL = {
    "rrn": [
        "900101-1234567",
        "9001011234567",
        "900101 - 2234567",
        "900101-1******",
        "900101-12●●●●●",
        "900101ㅡ1234567",
        "900101  1234567",
        "０３０２２８－３２３４５６７",
    ],
    "phone": [
        "010-1234-5678",
        "01012345678",
        "821012345678",
        "010ㅡ1234ㅡ5678",
        "010·1234·5678",
        "010/1234/5678",
        "010 1234 5678",
        "010.123.4567",
        "02)123-4567",
        "(031) 123-4567",
        "+82 10-1234-5678",
        "+821012345678",
        "010–1234–5678",
        "+1 415-555-0100",
    ],
    "card": ["4111-1111-1111-1111", "4111 1111 1111 1112", "4111111111111111", "3782-822463-10005"],
    "account": ["110-123-456789", "1002-123-456789", "3333-01-1234567", "302-1234-5678-91"],
    "email": ["kim.lee+law@firm.example", "kim%40firm.example"],
    "private": ["의뢰인 홍길동"],
}
SPARED = [
    "은행에서 1500000000 원을 대출. 우리 회사 매출 12000000000 달러. 계약금 3001011000000원",
    "2024-01-01-2024-12-31, 사건 2026-0412-001",
    '{"account": "x", "created": 1735689600}',
    "대법원 2019다12345, 2020가합123456, 2009헌바17",
    "민법 제750조 제1항, 제1008조의3, 750-751-752조",
    "2024-03-01 2024. 3. 1. 2024-03-01T09:00:00+09:00 20240301",
    "1,200,000,000원, 보증금 120000000원, 우리가 받을 1200000000원",
    "법률 제12345호, 대통령령 제1234-5678-901호, 2021 2022 2023 2024",
    "550e8400-1234-4321-1234-446655440000 a01012345678b 0.01012345678",
    "00-4bf92f3577b34da6a3ce929d0e0e4736-1234567890123456-01 1780000000000000000",
]


@pytest.mark.parametrize(
    ("kind", "value"), [(kind, v) for kind in PERSONAL for v in PERSONAL[kind]]
)
def test_a_value_gets_one_pseudonym_however_deeply_it_is_escaped(kind, value):
    text = f'연락처\n{value}님, "끝"'
    redacted = REDACTOR.text(text)
    assert PSEUDONYM.sub("□", redacted) == '연락처\n□님, "끝"'
    assert f"[{kind}:" in redacted
    assert REDACTOR.text(redacted) == redacted
    assert json.loads(json.loads(REDACTOR.text(json.dumps(json.dumps(text))))) == redacted


@pytest.mark.parametrize("text", SPARED)
def test_legal_numbers_dates_sums_and_ids_are_spared(text):
    assert REDACTOR.text(text) == text


def test_an_account_without_hyphens_is_known_by_the_words_before_it():
    assert (
        PSEUDONYM.sub("□", REDACTOR.text("국민은행 계좌 12345601234567로")) == "국민은행 계좌 □로"
    )


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("계좌번호:\n110123456789", "계좌번호:\n□"),
        ("신한 계좌 2개: 110123456780, 110987654321", "신한 계좌 2개: □, □"),
        ("110123456789 신한은행", "□ 신한은행"),
        ("국민 110.123.456789", "국민 □"),
        ("수협 2010-1234-5678", "수협 □"),
        ("1.01012345678 HP01012345678 kakao_01012345678", "1.□ HP□ kakao_□"),
    ],
)
def test_numbers_are_found_as_people_type_them(text, left):
    assert PSEUDONYM.sub("□", REDACTOR.text(text)) == left


def test_another_number_or_another_key_gives_another_pseudonym():
    one, other = "010-1234-5678", "010-1234-5679"
    assert len({REDACTOR.text(one), REDACTOR.text(other), Redactor(b"other").text(one)}) == 3


def test_a_bare_json_number_stays_a_number():
    redacted = json.loads(REDACTOR.text('{"rrn": 9001011234567, "all": [4111111111111111]}'))
    assert [len(str(n)) for n in (redacted["rrn"], *redacted["all"]) if isinstance(n, int)] == [
        17,
        17,
    ]


@given(st.sets(st.integers(0, 90)), st.booleans())
def test_pieces_cut_anywhere_join_to_the_redacted_whole(cuts, escaped):
    text = json.dumps(
        {"누구": "900101-1234567, kim@firm.example", "전화": "010-1234-5678"}, ensure_ascii=escaped
    )
    edges = [0, *sorted(cuts), 200]
    pieces = [text[start:end] for start, end in itertools.pairwise(edges)]
    assert "".join(REDACTOR.fragments(pieces)) == REDACTOR.text(text) != text
