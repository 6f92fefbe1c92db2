"""What earlier releases wrote. The files in `released/` were made by them, and never change."""

import gzip
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, select

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.errors import UserError
from lextrace_collectors.store import Store, TraceFilter
from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index import search
from lextrace_collectors.store.index.derived import forget
from lextrace_collectors.store.index.searchable import grams
from lextrace_collectors.store.ledger.evidence import segments
from lextrace_collectors.store.ledger.verification import verify, verify_trace
from lextrace_collectors.store.migrations import migrate
from tests.support.cli import lextrace, lextrace_json

RELEASED = Path(__file__).with_name("released")
MUTATED = "74f65e54e444d05f15bce2abf039d93e"
REJECTED = "8dd0e9a16e687be87147f0775c86a2ae"  # Also under a hold.
ERASED = "8afece10428fd173e95ad7fe8722f02a"


@pytest.fixture
def old_file(tmp_path):
    path = tmp_path / "old.db"
    path.write_bytes(gzip.decompress((RELEASED / "store-0001.db.gz").read_bytes()))
    return str(path)


@pytest.fixture(params=["sqlite", "postgresql"])
def old_store(request, old_file):
    if request.param == "sqlite":
        return old_file
    location, tables = request.getfixturevalue("postgres").new_database(), MetaData()
    with (
        closing(Database(old_file)) as source,
        closing(Database(location)) as target,
        source.read() as reader,
        target.write() as writer,
    ):
        migrate(writer, "0001")
        tables.reflect(writer)
        for name in tables.tables.keys() - {"search_index", "lextrace_version"}:
            if rows := reader.execute(select(tables.tables[name])).mappings().all():
                writer.execute(tables.tables[name].insert(), list(map(dict, rows)))
        placed = "SELECT position, words FROM traces JOIN trace_details USING (trace_id)"
        search.add(
            writer, {at: " ".join(grams(words)) for at, words in reader.exec_driver_sql(placed)}
        )
    return location


def test_a_store_of_the_first_format_opens_whole(old_store):
    with Store(old_store) as store:
        assert [s.trace_id for s in store.traces.find(TraceFilter(matter="M-2631"))] == [MUTATED]
        assert store.review_queue.flagged(None, None, limit=9) == [MUTATED]
        assert store.records.find("sign_off")[0].body["note"] == "삭제된 조문"
        assert store.erasure.held([MUTATED, REJECTED]) == {REJECTED}
        with pytest.raises(UserError, match="was erased"):
            store.traces.resolve(ERASED)
        assert len(store.traces.find()) == 2  # Two more were acknowledged and not yet analysed.
        Analyst(store).drain()
        assert len(store.traces.find()) == 4
        assert verify(store.db).intact
        with store.db.write() as connection:
            connection.execute(segments.delete().where(segments.c.trace_id == MUTATED))
        assert verify_trace(store.db, MUTATED).changed == {MUTATED: {"removed"}}


def test_its_traces_are_found_rechecked_and_all_erased(old_store):
    def found():
        searches = (TraceFilter(search=words) for words in ("횡단보도", "횡", "11"))
        return [[summary.trace_id for summary in store.traces.find(each)] for each in searches]

    with Store(old_store) as store:
        assert found() == [[MUTATED], [MUTATED], [REJECTED]]
        with store.db.write() as connection:
            forget(store.db, connection, [MUTATED, REJECTED])
            entries = select(search.index.c.rowid)
            left = entries.where(search.has_all(["횡"], is_sqlite=store.db.is_sqlite))
            assert connection.execute(left).all() == []
        list(Analyst(store).recheck([MUTATED, REJECTED]))
        assert found()[:2] == [[MUTATED], [MUTATED]]


def test_a_command_says_that_it_upgrades_the_store(old_file):
    assert "from format 0001" in lextrace("recheck", "--db", old_file).stderr
    assert "format" not in lextrace("erase", "--trace", MUTATED, "--db", old_file).stderr


def test_its_checkpoint_and_bundle_still_verify(old_file):
    checkpoint = RELEASED / "checkpoint-1.json"
    assert lextrace_json("verify", "--db", old_file, "--checkpoint", checkpoint)["intact"]
    assert lextrace_json("verify", RELEASED / "bundle-1.zip")["trace_id"] == REJECTED
