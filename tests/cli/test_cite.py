import pytest

from tests.support.cli import lextrace, lextrace_json
from tests.support.statutes import loopback, statute, write_statute

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_citations_are_listed_with_no_statute_folder():
    statute_citation, case = lextrace_json("cite", input="민법 제750조, 2019다12345")
    expected = {"kind": "statute", "law": "민법", "article": "750", "start": 0, "end": 8}
    assert statute_citation.items() >= {**expected, "status": "unchecked"}.items()
    assert case.items() >= {"kind": "case", "number": "2019다12345", "status": "unchecked"}.items()


def test_json_lines_give_a_list_for_each_text(tmp_path):
    write_statute(tmp_path)
    lines = '\ufeff{"text": "도서대여법 제3조"}\r\n\r\n{"text": "없음"}\r\n'
    results = lextrace_json(
        "cite", "--jsonl", input=lines, env={"LEXTRACE_STATUTES": str(tmp_path)}
    )
    assert [[verdict["status"] for verdict in result] for result in results] == [["deleted"], []]


def test_each_json_line_may_have_its_own_day():
    lines = '{"text": "민법 제1조", "as_of": "2020. 1. 2."}\n{"text": "민법 제1조"}'
    results = lextrace_json("cite", "--jsonl", "--as-of", "2021-03-04", input=lines)
    assert [verdict["on"] for [verdict] in results] == ["2020-01-02", "2021-03-04"]


def test_a_document_that_cannot_be_read_is_not_passed_as_free_of_citations():
    assert "RTF" in lextrace("cite", input=r"{\rtf1\ansi text}", status=2).stderr


def test_json_lines_joined_from_windows_files_are_all_read():
    results = lextrace_json("cite", "--jsonl", input='\ufeff{"text": "민법 제1조"}\n' * 2)
    assert [verdict["article"] for [verdict] in results] == ["1", "1"]


def test_a_line_that_is_not_json_is_named_once_with_the_form_wanted():
    done = lextrace("cite", "--jsonl", input='{"text": ""}\n{"text": ""},\n', status=2)
    assert 'line 2 is not JSON: Extra data (column 13); --jsonl takes one {"text"' in done.stderr


def test_korean_file_names_are_read_under_an_ascii_locale(tmp_path):
    write_statute(tmp_path)
    write_statute(tmp_path, "Damaged", "도서대여법/시행령.md")
    text = "도서대여법 제1조, 도서대여법 시행령 제1조"
    act, decree = lextrace_json("cite", "--statutes", tmp_path, input=text, env=ASCII_LOCALE)
    assert (act["status"], act["source"]) == ("verified", "kr/도서대여법/법률.md")
    assert decree["reason"] == "unavailable"


def test_a_person_sees_the_difference_and_the_date(tmp_path):
    write_statute(tmp_path)
    text = '도서대여법 제2조의2는 "연체료는 하루에 500원으로 한다"고 정한다.'
    done = lextrace("cite", "--statutes", tmp_path, "--as-of", "2021. 5. 1.", input=text)
    assert done.stdout.splitlines() == [
        "quote mismatch     도서대여법 제2조의2",
        "    연체료는 하루에 [-500원으로-] {+100원으로+} 한다",
        "    The version compared is in force from 2022-01-01, after 2021-05-01. "
        "The law of that day may differ.",
        "    Compared: existence, quotation, figures, subject.",
        "1 cited: 0 wrong, 1 doubtful, 0 unchecked.",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "cannot read missing.txt"),
        (["--jsonl"], 'line 1 has no "text"'),
        (["--statutes", "missing"], "missing is not a folder"),
        (["--as-of", "03/01/2024"], "is not a date"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    assert cause in lextrace("cite", *arguments, input="{}", status=2).stderr


def test_an_outage_of_law_go_kr_is_unchecked():
    with loopback(lambda path, query: (403, "")) as (url, _):
        env = {"LEXTRACE_LAW_KEY": "private-key", "LEXTRACE_LAW_URL": url}
        done = lextrace("cite", input="민법 제9999조", env=env)
    assert "unchecked          민법 제9999조 (unavailable)" in done.stdout
    assert "HTTP 403" in done.stderr
    assert "private-key" not in done.stdout + done.stderr


def test_sync_fills_a_folder_and_a_failure_loses_nothing(tmp_path):
    files = {
        "/kr/근로기준법/법률.md": statute("근로기준법", "##### 제0조\n\n폐지한다."),
        "/kr/근로기준법/법률(법률).md": statute("근로기준법"),
        "/kr/근로기준법/시행령.md": statute("근로기준법 시행령"),
        "/kr/민법/법률.md": "<html>Sign in</html>",
        "/kr/형법/법률.md": (503, ""),
    }
    write_statute(tmp_path, statute("민법"), "민법/법률.md")
    laws = ["없는법", "민법", "형법", "../법", "근기법", "근로기준법 시행령"]
    with loopback(lambda path, query: files.get(path, (404, ""))) as (url, _):
        env = {"LEXTRACE_STATUTES": str(tmp_path), "LEXTRACE_STATUTES_URL": url}
        done = lextrace("statutes", "sync", *laws, env=env, status=2)
    for cause in ("no such law", "no front matter", "HTTP 503", "not the name of a law"):
        assert cause in done.stderr
    text = "민법 제1조, 근로기준법 제1조, 같은 법 시행령 제1조"
    verdicts = lextrace_json("cite", "--statutes", tmp_path, input=text)
    assert [verdict["status"] for verdict in verdicts] == ["verified"] * 3
