"""Fetching and indexing, against local repositories."""

from datetime import date

import pytest

from lextrace.legal import SourceError, StatuteFolder, verify
from lextrace.legal.korea._library import decision_index, statute_index
from lextrace.legal.library import index_library, mirror, sync_law
from tests.support.library import amend, decisions, git, lending_act, write_decision
from tests.support.statutes import loopback, statute, write_statute

TEXT = "도서대여법 제3조, 대법원 2001다100 판결, 대법원 2010다1 판결"


@pytest.fixture
def large(tmp_path, monkeypatch):
    """Folders that count as too large to be read without an index."""
    monkeypatch.setattr(statute_index, "SMALL", 0)
    monkeypatch.setattr(decision_index, "SMALL", 0)
    return lending_act(tmp_path / "statutes"), decisions(tmp_path / "cases"), tmp_path / "indexes"


def outcomes(statutes, precedents, indexes):
    library = StatuteFolder(statutes, precedents=precedents, indexes=indexes)
    return [v.reason or v.status for v in verify(TEXT, library, on=date(2019, 1, 1))]


def listing(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


def test_large_folders_are_used_once_indexed_and_are_never_written(large):
    before = listing(*large[:2])
    assert outcomes(*large) == ["deleted", "not_indexed", "not_indexed"]
    assert index_library(*large)
    assert outcomes(*large) == ["verified", "verified", "unknown_case"]
    assert not index_library(*large)
    assert listing(*large[:2]) == before


def test_a_stale_index_doubts_nothing_that_it_may_merely_lack(large):
    index_library(*large)
    write_decision(large[1], "2010다1", "2011-01-01")
    assert outcomes(*large) == ["verified", "verified", "not_indexed"]
    amend(large[0], "2026-01-01", "2026-01-01", 500, {1: "목적"})
    assert index_library(*large)
    assert outcomes(*large) == ["verified"] * 3
    held = StatuteFolder(large[0], precedents=large[1], indexes=large[2]).holdings()
    assert (held.versions, held.newest_law, held.decisions) == (5, date(2026, 1, 1), 4)


def test_an_interrupted_or_damaged_index_loses_nothing(large):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    index_library(*large)
    with pytest.raises(KeyboardInterrupt):
        index_library(*large, interrupt, rebuild=True)
    assert outcomes(*large) == ["verified", "verified", "unknown_case"]
    for path in large[2].glob("*.zip"):
        path.write_bytes(path.read_bytes()[:50])
    assert outcomes(*large)[1] == "not_indexed"
    assert index_library(*large)
    assert outcomes(*large) == ["verified", "verified", "unknown_case"]


def test_a_mirror_follows_a_rewritten_history(tmp_path, monkeypatch):
    monkeypatch.setattr(statute_index, "SMALL", 0)
    upstream, copy, indexes = lending_act(tmp_path / "up"), tmp_path / "copy", tmp_path / "indexes"
    mirror(str(upstream), copy)
    index_library(copy, None, indexes)
    git(upstream, "checkout", "--orphan", "anew")
    amend(upstream, "2010-01-01", "2010-01-01", 100, {1: "목적"})
    (copy / ".git/index.lock").touch()  # As a killed run leaves it.
    mirror(str(upstream), copy)
    index_library(copy, None, indexes)
    assert outcomes(copy, None, indexes)[0] == "no_such_article"
    assert StatuteFolder(copy, indexes=indexes).holdings().versions == 1


def test_a_mirror_that_fails_or_is_interrupted_keeps_what_was_there(tmp_path):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    upstream, copy = lending_act(tmp_path / "up"), tmp_path / "copy"
    with pytest.raises(SourceError, match="git fetch failed"):
        mirror(str(tmp_path / "missing"), copy)
    assert not copy.exists()
    mirror(upstream.as_uri(), copy)
    for number in range(120):  # Git reports progress only for a pack of some size.
        write_statute(upstream, statute(f"제{number}법"), f"제{number}법/법률.md")
    amend(upstream, "2026-01-01", "2026-01-01", 500, {1: "목적"})
    with pytest.raises(KeyboardInterrupt):
        mirror(upstream.as_uri(), copy, interrupt)
    assert outcomes(copy, None, None)[0] == "verified"
    mirror(upstream.as_uri(), copy)
    assert len([*copy.glob("kr/*")]) == 121


def test_a_folder_of_the_users_own_is_not_overwritten(tmp_path):
    own = write_statute(tmp_path / "own")
    with pytest.raises(SourceError, match="did not put there"):
        mirror(str(lending_act(tmp_path / "up")), tmp_path / "own")
    assert own.read_text(encoding="utf-8") == statute()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("경찰수사규칙", "경찰수사규칙/행정안전부령.md"),
        ("낙농진흥법 시행령", "낙농진흥법시행령/대통령령.md"),
        ("철도산업발전기본법 시행규칙", "철도산업발전기본법시행규칙/건설교통부령.md"),
        ("선박법 시행규칙", "선박법/시행규칙(해양수산부령).md"),
        ("송유관 안전관리법", "송유관사업법/법률.md"),
    ],
)
def test_a_law_is_synced_by_name_wherever_its_file_is(tmp_path, name, path):
    obsolete = statute("선박법 시행규칙", effective="1960-01-01")
    files = {f"/main/kr/{path}": statute(name), "/main/kr/선박법/시행규칙.md": obsolete}
    with loopback(lambda path, query: files.get(path, (404, ""))) as (url, _):
        sync_law(name, tmp_path, f"{url}/main")
    [verdict] = verify(f"「{name}」 제1조", StatuteFolder(tmp_path))
    assert (verdict.status, verdict.effective) == ("verified", date(2022, 1, 1))
