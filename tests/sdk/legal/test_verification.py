import json
from datetime import date

import pytest

from lextrace.legal import StatuteFolder, Verdict, verify
from tests.support.statutes import statute, write_statute


@pytest.fixture
def folder(tmp_path):
    write_statute(tmp_path)
    (tmp_path / "law_names.tsv").write_text("name\n도서대여법\n열람법\n", encoding="utf-8")
    return StatuteFolder(tmp_path)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("도서대여법 제2조의2(연체료)", "verified"),
        ("도서대여법 제2조 제3항 제1호의2", "verified"),
        ("도서대여법 제2조 제1호", "verified"),
        ("도서대여법 제2조(빌리는 기간)", "verified"),
        ("도서대여법 제9조", "no_such_article"),
        ("도서대여법 제2조 제4항", "no_such_paragraph"),
        ("도서대여법 제2조 제1항 제1호", "no_such_item"),
        ("도서대여법 제3조", "deleted"),
        ("도서대여법 제2조 제2항", "deleted"),
        ("도서대여법 제2조 제3항 제2호", "deleted"),
        ("도서대여법 제2조(연체료)", "title_mismatch"),
        ('도서대여법 제1조는 "도서의 대여에 관한 사항을 정한다."라고 규정한다', "verified"),
        ("도서대여법 제2조 제1항은 “대여기간은 14일로 한다”고 정한다", "verified"),
        (
            '도서대여법 제2조는 "다음 각 호의 … 아니한다. 1. 고서 1의2. 사전·연감"이라고 정한다',
            "verified",
        ),
        ('도서대여법 제2조는 "두 주 안에 꼭 돌려주어야 한다"는 취지이다', "verified"),
        ('도서대여법 제2조에 따라 "내일까지는 꼭 반납하겠습니다"라고 통지했다', "verified"),
        ('도서대여법 제2조와 달리 회칙은 "대여 기간은 30일로 한다"고 정한다', "verified"),
        ('도서대여법 제2조는 "도서의 대여 기간과 그 제한"을 다룬다', "verified"),
        ('도서대여법 제2조 제3항은 "대여 기간은 14일로 한다"고 정한다', "quote_mismatch"),
        ('도서대여법 제2조의2:\n> "연체료는 하루에 1000원으로 한다."', "quote_mismatch"),
        ('"연체료는 하루에 1000원으로 한다"(도서대여법 제2조의2).', "quote_mismatch"),
        ("「도서 반납법」 제1조", "unknown_law"),
        ("열람법 제1조", "law_not_held"),
        ("서울특별시 도서관 조례 제1조", "law_not_held"),
        ("일본 도서대여법 제99조", "law_not_held"),
        ("구 도서대여법 제99조", "former_law"),
        ("도서대여법(2021. 1. 1. 법률 제1호로 개정되기 전의 것) 제3조", "former_law"),
        ("도서대여법 부칙 제9조", "addendum"),
        ("도서대여법 제1조가 있다. 그리고 제99조도 있다", "no_such_article"),
        ("열람법 제99조와 도서대여법 제1조가 있다. 그중 제99조를 보라", "law_uncertain"),
        ("도서대여법 제1조와 이용 가이드 제99조", "law_uncertain"),
        ("2019다12345", "cases_not_held"),
    ],
)
def test_each_citation_gets_its_status(folder, text, outcome):
    verdict = verify(text, folder)[-1]
    assert (verdict.reason or verdict.status) == outcome


def test_a_verdict_keeps_what_was_compared_and_survives_json(folder):
    text = '도서대여법 제2조의2는 "연체료는 하루에 500원으로 한다"고 정한다.'
    [verdict] = verify(text, folder, on=date(2021, 5, 1))
    assert verdict.diff == (
        ("same", "연체료는 하루에"),
        ("quoted", "500원으로"),
        ("statute", "100원으로"),
        ("same", "한다"),
    )
    assert verdict.text == "연체료는 하루에 100원으로 한다."
    assert (verdict.source, verdict.effective) == ("kr/도서대여법/법률.md", date(2022, 1, 1))
    assert verdict.in_force is False
    assert Verdict.from_json(json.loads(json.dumps(verdict.to_json()))) == verdict


def test_saying_that_a_deleted_article_was_deleted_is_not_wrong(folder):
    [noted] = verify("도서대여법 제3조는 2021. 1. 1. 삭제되었습니다.", folder)
    [relied_on] = verify("도서대여법 제3조에 따라 기록을 삭제할 수 있습니다.", folder)
    assert (noted.status, noted.wrong, relied_on.wrong) == ("deleted", False, True)


def test_what_an_excerpt_lacks_is_unchecked(tmp_path):
    write_statute(tmp_path, statute(more="발췌: true\n"))
    verdicts = verify(
        "도서대여법 제1조, 제99조, 제2조 제9항, 「없는법」 제1조", StatuteFolder(tmp_path)
    )
    outcomes = [verdict.reason or verdict.status for verdict in verdicts]
    assert outcomes == ["verified", "excerpt", "no_such_paragraph", "law_not_held"]


def test_every_labelled_answer_comes_out_right(data, outside):
    folder = StatuteFolder(outside / "legal/statutes")
    for line in (data / "legal/answers.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        verdicts = [verdict.to_json() for verdict in verify(row["answer"], folder)]
        assert [{key: v[key] for key in row["expect"][0]} for v in verdicts] == row["expect"]
