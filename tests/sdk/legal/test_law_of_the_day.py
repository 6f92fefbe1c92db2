from datetime import date

import pytest

from lextrace.legal import Amendment, StatuteFolder, verify
from tests.support.library import amend, commit, lending_act
from tests.support.statutes import statute, write_statute


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return StatuteFolder(lending_act(tmp_path_factory.mktemp("statutes")))


def checked(library, text, on="2026-01-01"):
    return verify(text, library, on=date.fromisoformat(on))[-1]


@pytest.mark.parametrize(
    ("text", "on", "outcome", "severity"),
    [
        ("도서대여법 제3조", "2019-12-31", "verified", None),
        ("도서대여법 제3조", "2020-01-01", "deleted", "error"),
        ("도서대여법 제4조", "2026-01-01", "no_such_article", "error"),
        ("도서대여법 제4조", "2090-01-01", "verified", None),
        ('도서대여법 제2조는 "대여 기간은 7일로 한다"고 정한다.', "2015-06-30", "verified", None),
        (
            '도서대여법 제2조는 "대여 기간은 7일로 한다"고 정한다.',
            "2015-07-01",
            "quote_mismatch",
            "error",
        ),
        ("도서대여법 제1조", "2009-01-01", "not_in_force", None),
    ],
)
def test_the_version_in_force_on_the_day_decides(library, text, on, outcome, severity):
    verdict = checked(library, text, on)
    assert (verdict.reason or verdict.status, verdict.severity) == (outcome, severity)


def test_the_next_amendment_of_the_cited_provision_is_shown(library):
    runs = (("same", "대여 기간은"), ("old", "7일로"), ("new", "14일로"), ("same", "한다."))
    verdict = checked(library, "도서대여법 제2조", "2012-01-01")
    assert verdict.amendment == Amendment(date(2015, 7, 1), runs, again=True)
    assert type(verdict).from_json(verdict.to_json()) == verdict
    assert checked(library, "도서대여법 제2조").amendment.effective == date(2090, 1, 1)
    assert checked(library, "도서대여법 제4조").amendment.changes == (
        ("new", "전자책도 대여한다."),
    )
    assert checked(library, "도서대여법 제1조", "2012-01-01").amendment is None


def test_with_only_a_later_text_a_mismatch_is_a_warning(tmp_path):
    articles = "##### 제2조\n\n대여 기간은 21일로 한다. <개정 2025.1.1>\n"
    write_statute(
        tmp_path, statute(articles=articles, effective="2090-01-01", more="공포일자: 2025-01-01\n")
    )
    missing, amended = verify(
        "도서대여법 제9조, 제2조", StatuteFolder(tmp_path), on=date(2026, 1, 1)
    )
    assert (missing.status, missing.severity) == ("no_such_article", "warning")
    assert amended.amendment == Amendment(date(2090, 1, 1))


def test_a_number_that_was_right_under_an_earlier_version_is_a_warning(tmp_path):
    amend(tmp_path, "2010-01-01", "2010-01-01", 100, {1: "**①** 빌린다.\n\n**②** 돌려준다."})
    amend(tmp_path, "2020-01-01", "2020-01-01", 200, {1: "빌리고 돌려준다."})
    verdicts = verify("도서대여법 제1조 제2항, 제3항", StatuteFolder(tmp_path), on=date(2024, 1, 1))
    assert [(v.severity, v.caveat) for v in verdicts] == [
        ("warning", "earlier_version"),
        ("error", None),
    ]


NOTE = "(2020. 1. 1. 법률 제300호로 개정되기 전의 것)"


@pytest.mark.parametrize(
    ("text", "outcome", "severity", "effective"),
    [
        (f"구 도서대여법{NOTE} 제3조", "verified", None, "2015-07-01"),
        (f"구 도서대여법 제3조{NOTE}", "verified", None, "2015-07-01"),
        (f"구 「도서대여법」{NOTE} 제1조, 제2조 및 제3조", "verified", None, "2015-07-01"),
        (f"구 도서대여법{NOTE} 제4조", "no_such_article", "error", "2015-07-01"),
        (
            f"구 도서대여법{NOTE[:-1]}, 이하 ‘구법’이라 한다)이 있다. 구법 제3조",
            "verified",
            None,
            "2015-07-01",
        ),
        (
            "구 도서대여법(2015. 1. 1. 법률 제200호로 개정된 것) 제3조",
            "verified",
            None,
            "2015-07-01",
        ),
        (
            "구 도서대여법(2012. 1. 1. 법률 제150호로 개정되기 전의 것) 제3조",
            "verified",
            None,
            "2010-01-01",
        ),
        (
            "구 도서대여법(2012. 1. 1. 법률 제150호로 개정되기 전의 것) 제9조",
            "no_such_article",
            "warning",
            "2010-01-01",
        ),
        (
            "구 도서대여법(2005. 1. 1. 법률 제50호로 개정되기 전의 것) 제9조",
            "former_law",
            None,
            "None",
        ),
        ("구 도서대여법 제9조", "former_law", None, "None"),
        (
            f"구 도서대여법{NOTE} 제1조가 있다. 그보다 앞선 구 도서대여법 제9조",
            "former_law",
            None,
            "None",
        ),
    ],
)
def test_a_former_law_is_checked_in_the_version_named(library, text, outcome, severity, effective):
    verdict = checked(library, text)
    assert (verdict.reason or verdict.status, verdict.severity) == (outcome, severity)
    assert str(verdict.effective) == effective


def test_versions_that_take_effect_out_of_order(tmp_path):
    amend(tmp_path, "2019-01-01", "2019-01-01", 1, {1: "기간은 1개월이다."})
    amend(tmp_path, "2020-06-09", "2020-12-10", 2, {1: "기간은 2개월이다."})
    amend(
        tmp_path,
        "2020-07-31",
        "2020-07-31",
        3,
        {1: "기간은 1개월이다.", 2: "갱신을 요구할 수 있다."},
    )
    library = StatuteFolder(tmp_path)
    texts = {
        on: [v.text for v in verify("도서대여법 제1조, 제2조", library, on=date.fromisoformat(on))]
        for on in ("2020-07-01", "2020-08-01", "2021-01-01")
    }
    assert texts == {
        "2020-07-01": ["기간은 1개월이다.", None],
        "2020-08-01": ["기간은 1개월이다.", "갱신을 요구할 수 있다."],
        "2021-01-01": ["기간은 2개월이다.", "갱신을 요구할 수 있다."],
    }
    assert checked(library, "도서대여법 제1조", "2020-08-01").amendment.effective == date(
        2020, 12, 10
    )


def test_an_article_with_a_starting_day_of_its_own_is_only_doubted_near_it(tmp_path):
    amend(tmp_path, "2019-01-01", "2019-01-01", 1, {1: "목적"})
    staged = (
        "제1조(시행일) 이 법은 1년 뒤 시행한다. 다만, 제2조의 개정규정은 공포한 날부터 시행한다."
    )
    amend(tmp_path, "2020-01-01", "2021-01-01", 2, {1: "목적", 2: "기간", 3: "요금"}, staged)
    verdicts = verify("도서대여법 제2조, 제3조", StatuteFolder(tmp_path), on=date(2020, 6, 1))
    assert [(v.severity, v.caveat) for v in verdicts] == [("warning", "staged"), ("error", None)]


def test_a_law_enacted_again_reaches_back_to_its_predecessor(tmp_path):
    amend(tmp_path, "1960-01-01", "1960-01-01", 1, {7: "옛 조문"})
    amend(tmp_path, "1997-03-13", "1997-03-13", 2, {0: "폐지한다."})
    amend(tmp_path, "1997-03-13", "1997-03-13", 3, {1: "새 조문"}, path="도서대여법/법률(법률).md")
    library = StatuteFolder(tmp_path)
    statuses = [
        checked(library, "도서대여법 제7조", on).status for on in ("1990-01-01", "2000-01-01")
    ]
    assert statuses == ["verified", "no_such_article"]


def test_a_repealed_law_and_a_renamed_one(tmp_path):
    amend(tmp_path, "1948-01-01", "1948-01-01", 9, {9: "옛 조문"}, path="도서대여법/군정법령.md")
    amend(tmp_path, "2000-01-01", "2000-01-01", 1, {1: "목적"})
    amend(
        tmp_path,
        "2010-01-01",
        "2010-01-01",
        2,
        {1: "목적", 2: "기간"},
        name="도서 대출에 관한 법률",
    )
    library = StatuteFolder(tmp_path, refresh=0)
    assert checked(library, "도서 대출에 관한 법률 제2조").status == "verified"
    amend(tmp_path, "2020-01-01", "2020-01-01", 3, {0: "폐지한다."}, name="도서 대출에 관한 법률")
    assert checked(library, "도서 대출에 관한 법률 제2조").reason == "repealed"
    assert checked(library, "도서대여법 제1조", "2005-01-01").status == "verified"


def test_a_clone_of_one_commit_is_a_plain_folder(tmp_path):
    write_statute(tmp_path)
    commit(tmp_path)
    verdict = checked(StatuteFolder(tmp_path), "도서대여법 제1조", "2000-01-01")
    assert (verdict.status, verdict.in_force) == ("verified", False)
