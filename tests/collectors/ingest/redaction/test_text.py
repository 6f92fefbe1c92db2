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
        "19900101-1234567",
        "1990-01-01-1234567",
        "900101_1234567",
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
    "card": [
        "4111-1111-1111-1111",
        "4111 1111 1111 1112",
        "4111111111111111",
        "3782-822463-10005",
        "4111 - 1111 - 1111 - 1111",
    ],
    "account": ["110-123-456789", "1002-123-456789", "3333-01-1234567", "302-1234-5678-91"],
    "email": ["kim.lee+law@firm.example", "kim%40firm.example"],
    "private": ["의뢰인 홍길동"],
}
SPARED = [
    "은행에서 1500000000 원을 대출. 우리 회사 매출 12000000000 달러. 계약금 3001011000000원",
    "1500000000 입금, 입금 1500000000, 9001011234567 원을 송금, 입금액 1234567891",
    "접수 20240301-1234567, 파일 12345678901 KB, 뒤에 1500000원",
    '{"times": [981201, 991201, 1001201, 1011201], "sizes": [4111, 1111, 1111, 1111]}',
    "| 2021 | 2022 | 2023 | 2024 |\n| 1500 | 2500 | 3500 | 4600 |\n20240301\n20240302",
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
        ("01012345678 원룸 주인", "□ 원룸 주인"),
        ("9001011234567 원주시, 9001011234567 엔지니어", "□ 원주시, □ 엔지니어"),
        ("계좌 110123456789 원금", "계좌 □ 원금"),
        ("통화녹음_01012345678_240301.m4a", "통화녹음_□_240301.m4a"),
        ("scan_9001011234567.pdf 01012345678.3gp", "scan_□.pdf □.3gp"),
        ("녹음-010-1234-5678-240301.m4a a%2001012345678", "녹음-□-240301.m4a a%20□"),
        ("앞자리 900101 뒷자리 1234567", "앞자리 □ 뒷자리 □"),
        ("생년월일은 900101이고 뒤 7자리는 2234567입니다", "생년월일은 □이고 뒤 7자리는 □입니다"),
        ("900101\t1234567", "□\t□"),
        ("900101-\r\n1234567", "□\r\n□"),
        ("900101-123\n4567", "□\n□"),
        ("| 010 | 1234 | 5678 |", "| □ | □ | □ |"),
        ("| 900101 | - | 1234567 |", "| □ | - | □ |"),
        ('<td>900101</td><td class="c1">1234567</td>', '<td>□</td><td class="c1">□</td>'),
        ('["900101", "1234567"] 김,900101,1234567,010,1234,5678', '["□", "□"] 김,□,□,□,□,□'),
        ("4111 1111\n1111 1111", "□ □\n□ □"),
        ("입금 3333011234567", "입금 □"),
        ("3333011234567로 송금", "□로 송금"),
        ("KB 12345604123456, IBK12345604123456", "KB □, IBK□"),
        ("신한\t110\t123\t456789", "신한\t□\t□\t□"),
        ("| 신한 | 110123456789 | 50000000 |", "| 신한 | □ | 50000000 |"),
        ("신한 110 - 123 - 456789", "신한 □"),
        ("국민 110.123.456789", "국민 □"),
        ("수협 2010-1234-5678", "수협 □"),
        ("1.01012345678 HP01012345678 kakao_01012345678", "1.□ HP□ kakao_□"),
    ],
)
def test_numbers_are_found_as_people_type_them(text, left):
    redacted = REDACTOR.text(text)
    assert PSEUDONYM.sub("□", redacted) == left
    assert json.loads(REDACTOR.text(json.dumps(text))) == redacted == REDACTOR.text(redacted)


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


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("rec01012345678.m4a scan9001011234567_2.pdf", "rec□.m4a scan□_2.pdf"),
        ("2024-03-01-010-1234-5678.m4a", "2024-03-01-□.m4a"),
        ("RRN9001011234567, 900101\u200b-1234567", "RRN□, □"),
        ("**900101**-**1234567**", "**□**-**□**"),
        ("3333011234567 카카오", "□ 카카오"),
        ("은행은 2020 2021 2022 년에", "은행은 2020 2021 2022 년에"),
    ],
)
def test_a_number_is_told_from_the_letters_and_marks_around_it(text, left):
    assert PSEUDONYM.sub("□", REDACTOR.text(text)) == left
