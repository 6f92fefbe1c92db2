import unicodedata

import pytest

from lextrace.legal import SourceError, StatuteFolder, verify
from tests.support.statutes import statute, write_statute


def outcome(folder, text="도서대여법 제1조"):
    [verdict] = verify(text, folder)
    return verdict.reason or verdict.status


def test_a_repeal_stub_or_an_older_namesake_is_not_the_law(tmp_path):
    write_statute(tmp_path, statute(articles="##### 제0조\n\n폐지한다.", effective="2030-01-01"))
    write_statute(tmp_path, statute(effective="1948-01-01"), "도서대여법/군정법령.md")
    write_statute(tmp_path, path="도서대여법/법률(법률).md")
    [verdict] = verify("도서대여법 제1조", StatuteFolder(tmp_path))
    assert verdict.source == "kr/도서대여법/법률(법률).md"


def test_a_damaged_file_is_unchecked_and_no_namesake_stands_in(tmp_path, caplog):
    write_statute(tmp_path, statute(effective="1948-01-01"), "도서대여법/군정법령.md")
    write_statute(tmp_path).write_bytes(statute().encode("cp949", "replace"))
    assert outcome(StatuteFolder(tmp_path)) == "unavailable"
    assert "법률.md" in caplog.text


def test_files_as_windows_and_macs_save_them(tmp_path):
    path = unicodedata.normalize("NFD", "도서대여법/법률.md")
    text = unicodedata.normalize("NFD", statute(effective="2022. 1. 1.")).replace("\n", "\r\n")
    write_statute(tmp_path, path=path).write_bytes(text.encode("utf-8-sig"))
    rows = "약칭 목록\r\n\r\nName;Abbreviation\r\n도서대여법; 도대법\r\n;\r\n"
    (tmp_path / "abbreviations.tsv").write_bytes(rows.encode("utf-8-sig"))
    [verdict] = verify("도대법 제2조 제3항", StatuteFolder(tmp_path))
    assert (verdict.status, str(verdict.effective)) == ("verified", "2022-01-01")


def test_a_law_added_or_changed_later_is_noticed(tmp_path):
    (tmp_path / "kr").mkdir()
    folder = StatuteFolder(tmp_path, refresh=0)
    assert outcome(folder) == "law_not_held"
    write_statute(tmp_path)
    assert outcome(folder) == "verified"
    write_statute(tmp_path, statute(articles="##### 제1조\n\n삭제 <2024.1.1>"))
    assert outcome(folder) == "deleted"


def test_a_wrong_folder_or_list_is_refused_with_the_cause(tmp_path):
    with pytest.raises(SourceError, match="no kr/ folder"):
        StatuteFolder(tmp_path)
    write_statute(tmp_path)
    (tmp_path / "law_names.tsv").write_text("민법\n", encoding="utf-8")
    with pytest.raises(SourceError, match="header row with 'name'"):
        StatuteFolder(tmp_path)
