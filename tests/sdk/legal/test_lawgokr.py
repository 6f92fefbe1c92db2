import json
import logging
import threading
import time
from contextlib import closing, contextmanager
from datetime import date

import pytest

from lextrace.legal import verify
from lextrace.legal.lawgokr import LawGoKr
from tests.support.statutes import loopback

KEY = "private-key"


@pytest.fixture
def recorded(outside):
    return lambda name: (outside / "legal/lawgokr" / name).read_text(encoding="utf-8")


@contextmanager
def service(reply, **options):
    with (
        loopback(lambda path, query: reply(query)) as (url, requests),
        closing(LawGoKr(KEY, url, **{"interval": 0, **options})) as source,
    ):
        yield source, requests


def row(name, serial="1", effective="20200101", state="현행", law_id="7", **more):
    return {
        "법령명한글": name,
        "법령일련번호": serial,
        "시행일자": effective,
        "현행연혁코드": state,
        "법령ID": law_id,
        "법령상세링크": f"/DRF/lawService.do?OC={KEY}",
        **more,
    }


def listing(*rows, total=None):
    return json.dumps({"LawSearch": {"totalCnt": total or len(rows), "law": list(rows)}})


def document(name, text="내용이다."):
    unit = {"조문번호": "1", "조문제목": {"content": "목적"}, "조문내용": [["제1조(목적)", text]]}
    return json.dumps({"법령": {"기본정보": {"법령명_한글": name}, "조문": {"조문단위": unit}}})


def one_law(name, reply):
    return lambda query: reply if "MST" in query else listing(row(name))


def outcomes(text, source, **options):
    return [verdict.reason or verdict.status for verdict in verify(text, source, **options)]


@pytest.mark.parametrize(
    ("file", "name", "cited", "expected"),
    [
        (
            "service_law_constitution.xml",
            "대한민국헌법",
            "제37조 제2항, 제131조",
            "verified no_such_article",
        ),
        (
            "service_law_chapters_items.xml",
            "한국해양진흥공사법",
            "제1조(목적), 제2조 제2호의3, 제2호의9",
            "verified verified no_such_item",
        ),
        (
            "service_law_branch_articles.xml",
            "건축물의 분양에 관한 법률 시행령",
            "제7조의2 제1항, 제9항",
            "verified no_such_paragraph",
        ),
        (
            "service_josub_heading_then_article.json",
            "근로기준법",
            "제50조(근로시간) 제2항, 제3항",
            "verified no_such_paragraph",
        ),
        ("service_law_addendum.json", "민법", "제1조", "unavailable"),
        ("service_law_constitution.xml", "민법", "제750조", "unavailable"),
    ],
)
def test_recorded_documents_are_read(recorded, file, name, cited, expected):
    with service(one_law(name, recorded(file))) as (source, _):
        assert outcomes(f"「{name}」 {cited}", source) == expected.split()


def test_a_past_version_is_asked_for_by_its_own_effective_date(recorded):
    def reply(query):
        if "MST" not in query:
            return recorded("search_eflaw_history.xml")
        dates = {"103245": "20100319", "102729": "20100401"}
        if query.get("efYd") != dates[query["MST"]]:
            return recorded("error_law_not_found.json")
        return document("소득세법 시행령")

    with service(reply) as (source, _):
        days = date(2010, 3, 25), date(2010, 4, 1), date(2009, 1, 1)
        verdicts = [verify("소득세법 시행령 제1조", source, on=day)[0] for day in days]
    assert [(v.source, v.effective, v.reason) for v in verdicts] == [
        ("law.go.kr MST 103245", date(2010, 3, 19), None),
        ("law.go.kr MST 102729", date(2010, 4, 1), None),
        (None, None, "not_in_force"),
    ]


def test_a_version_that_is_still_to_come_is_not_used(recorded):
    name = "데이터기반행정 활성화에 관한 법률"
    rows = recorded("search_eflaw_upcoming.xml")
    with service(lambda query: document(name) if "MST" in query else rows) as (source, _):
        day = date(2026, 6, 1)
        assert verify(f"「{name}」 제1조", source, on=day)[0].source == "law.go.kr MST 251025"
        coming = "「인공지능 및 데이터 기반 행정 활성화에 관한 법률」 제1조"
        assert outcomes(coming, source, on=day) == ["not_in_force"]


def test_a_repealed_or_renamed_law_is_a_former_law():
    rows = (
        row("도서법", state="연혁"),
        row("책법", "2", "20220101"),
        row("열람법", "3", "20220101", "연혁", "8", 제개정구분명="타법폐지"),
    )
    with service(lambda query: listing(*rows)) as (source, _):
        assert outcomes("도서법 제1조, 열람법 제1조", source) == ["former_law"] * 2


def test_a_law_is_found_behind_pages_of_substring_matches():
    others = [row(f"제{n}보상법", law_id=f"9{n}") for n in range(133)]

    def reply(query):
        if "MST" in query:
            return document("상법")
        rows = [row("상법")] if query.get("LID") == "7" else [*others, row("상법")]
        start = (int(query["page"]) - 1) * int(query["display"])
        return listing(*rows[start : start + int(query["display"])], total=len(rows))

    with service(reply) as (source, _):
        assert outcomes("상법 제1조", source) == ["verified"]


def test_a_substring_match_is_not_the_law(recorded):
    with service(lambda query: recorded("search_law_one.json")) as (source, _):
        assert outcomes("민법 제1조", source) == ["law_not_held"]


def test_official_abbreviations_are_tried_before_a_law_is_unknown(recorded):
    def reply(query):
        if query["target"] == "lsAbrv":
            return recorded("search_lsabrv.xml")
        if query.get("query") == "화학물질관리법":
            return listing(row("화학물질관리법"))
        return document("화학물질관리법") if "MST" in query else recorded("search_eflaw_empty.xml")

    with service(reply) as (source, _):
        assert outcomes("화관법 제1조, 「없는법」 제1조", source) == ["verified", "unknown_law"]


def test_case_numbers_are_compared_exactly(recorded):
    def reply(query):
        if query["target"] == "detc":
            decision = {"사건번호": "2009헌바17", "종국일자": "20150226"}
            return json.dumps({"DetcSearch": {"Detc": decision}})
        if query["nb"].startswith("2024"):
            return recorded("search_prec_one.json")
        return json.dumps({"PrecSearch": {"prec": [{"사건번호": "2013다61381, 61398"}]}})

    with service(reply) as (source, _):
        verdicts = verify("2013다6138; 2013다61398; 2024누56537; 2009헌바17", source)
    assert [(v.status, v.reason, v.effective) for v in verdicts] == [
        ("unchecked", "case_not_found", None),
        ("verified", None, None),
        ("verified", None, date(2026, 3, 26)),
        ("verified", None, date(2015, 2, 26)),
    ]


@pytest.mark.parametrize("stage", ["search", "document"])
@pytest.mark.parametrize(
    "failure",
    [
        "error_law_not_found.json",
        "error_prec_not_found.json",
        "error_prec_not_found.xml",
        "error_admrul_not_found.xml",
        "error_not_subscribed.html",
        "error_user_verification.json",
        (200, ""),
        (200, "{}"),
        (200, '<?xml version="1.0"?><법령><조문>'),
        (200, f"<html><script>location='?OC={KEY}'</script></html>"),
        (404, ""),
        (500, ""),
        (None, ""),
    ],
)
def test_a_failure_is_unchecked_and_shows_no_key(recorded, caplog, failure, stage):
    caplog.set_level(logging.DEBUG)
    answer = recorded(failure) if isinstance(failure, str) else failure

    def reply(query):
        works = stage == "document" and "query" in query
        return listing(row("민법")) if works else answer

    with service(reply) as (source, _):
        assert outcomes("민법 제9999조, 2019다1", source) == ["unavailable"] * 2
    assert "could not check 민법" in caplog.text
    assert KEY not in caplog.text


def test_half_a_character_in_a_reply_is_replaced():
    with service(one_law("민법", document("민법", "내용\ud83d"))) as (source, _):
        assert source.law("민법", date(2026, 1, 1)).articles["1"].body == "내용?"


def test_text_nested_in_any_number_of_lists_is_read():
    reply = document("민법", "<text>").replace('"<text>"', "[" * 600 + '"내용"' + "]" * 600)
    with service(one_law("민법", reply)) as (source, _):
        assert source.law("민법", date(2026, 1, 1)).articles["1"].body == "내용"


def test_an_absurd_count_of_results_is_ignored():
    rows = listing(row("민법"), total="9" * 5000)
    with service(lambda query: document("민법") if "MST" in query else rows) as (source, _):
        assert outcomes("민법 제1조", source) == ["verified"]


def test_a_burst_of_404s_is_retried():
    failures = [(404, ""), (404, "")]
    works = one_law("민법", document("민법"))
    with service(lambda query: failures.pop() if failures else works(query)) as (source, _):
        assert outcomes("민법 제1조", source) == ["verified"]


def test_a_silent_service_is_waited_for_once():
    released = threading.Event()

    def hang(query):
        released.wait(60)
        return None, ""

    with service(hang, timeout=0.2) as (source, requests):
        assert outcomes("민법 제1조, 형법 제1조, 2019다1", source) == ["unavailable"] * 3
        released.set()
    assert len(requests) <= 1


def test_look_ups_are_paced_cached_recorded_and_send_nothing_of_the_text(caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "httpx")  # Some SDKs raise its level when imported.
    lookups, started = [], time.monotonic()
    reply = one_law("민법", document("민법"))
    with service(reply, on_lookup=lookups.append, interval=0.3) as (source, requests):
        verdicts = verify("의뢰인은 민법 제1조와 제2조를 물었다", source, correlation_id="c-17")
    assert time.monotonic() - started >= 0.3
    common = {"OC": KEY, "type": "XML", "target": "eflaw"}
    assert [request["query"] for request in requests] == [
        {**common, "query": "민법", "display": "100", "page": "1"},
        {**common, "MST": "1", "efYd": "20200101"},
    ]
    assert all("Referer" in request["headers"] for request in requests)
    assert [(x.correlation_id, x.subject, x.source, x.cached) for x in lookups] == [
        ("c-17", "민법", "law.go.kr MST 1", False),
        ("c-17", "민법", "law.go.kr MST 1", True),
    ]
    assert "OC=hidden" in caplog.text
    assert KEY not in caplog.text + json.dumps([x.to_json() for x in [*verdicts, *lookups]])


@pytest.mark.parametrize("fault", ["", "<!DOCTYPE html><html><body>점검 중</body></html>"])
def test_an_empty_or_html_reply_is_a_passing_fault(fault):
    replies = iter([fault, listing(row("민법")), fault, fault, document("민법")])
    with service(lambda query: next(replies)) as (source, _):
        assert outcomes("민법 제1조", source) == ["verified"]


def test_the_predecessor_of_a_law_enacted_again_is_found_past_the_first_page():
    present = row("근로기준법", "2", "19970313", law_id="001872")
    former = row("근로기준법", "1", "19530809", "연혁", law_id="001769")
    others = [row("근로기준법 시행령", str(serial), law_id="9") for serial in range(100, 199)]

    def reply(query):
        if "MST" in query:
            return document("근로기준법")
        if query["target"] == "law" or query.get("LID") == "001872":
            return listing(present)
        return listing(*([present, *others] if query["page"] == "1" else [former]), total=101)

    with service(reply) as (source, _):
        [verdict] = verify("근로기준법 제1조", source, on=date(1990, 1, 1))
    assert (verdict.status, verdict.source) == ("verified", "law.go.kr MST 1")
