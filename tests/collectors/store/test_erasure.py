import threading
import time
from pathlib import Path
from unittest.mock import patch

import zstandard
from sqlalchemy import select

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.server import retention
from lextrace_collectors.settings.privacy import RetentionSettings
from lextrace_collectors.store import Record, Store, TraceFilter
from lextrace_collectors.store.columns import metadata
from lextrace_collectors.store.database import search_index
from lextrace_collectors.store.ledger.evidence import segments
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import START_NS, log, logs, span, trace_id, traces
from tests.support.server import Server, wait_until
from tests.support.turns import ANSWER, ingest, turn

SECRET = "뷁쀍 혼외자가 있습니다"
DAY_NS = 86_400 * 10**9
ONE, TWO, THREE = map(trace_id, (1, 2, 3))


def days_ago(days):
    """What is stored inside this arrives then."""
    return patch("time.time_ns", return_value=time.time_ns() - days * DAY_NS)


def kept(store):
    return {int(key, 16) for key in store.evidence.trace_ids()}


def all_rows(store):
    with store._db.read() as connection:
        rows = [
            row for table in metadata.sorted_tables for row in connection.execute(select(table))
        ]
        if not store.path:
            rows += connection.execute(select(search_index.c.grams))
        bodies = map(zstandard.decompress, connection.scalars(select(segments.c.body)))
        cells = [*(cell for row in rows for cell in row), *bodies]
    return b"".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)


def test_erased_text_is_gone_from_every_table_the_index_and_the_files(store, location):
    ingest(store, *turn(1, SECRET, **{"user.id": "쀍client"}), service="쀍service")
    ingest(store, *turn(1, SECRET + "요", at=10**9))
    ingest(store, *turn(2))
    store.records.add(Record(ONE, "ruling", {"note": SECRET}, "reviewer"))
    with store._db.read() as connection:
        packed = connection.scalars(select(segments.c.body).where(segments.c.trace_id == ONE)).all()
    traces_of_it = ["쀍".encode(), "혼외".encode(), *(body[20:60] for body in packed)]

    def left():
        files = Path(location).parent.glob("store.db*") if store.path else ()
        stored = all_rows(store) + b"".join(file.read_bytes() for file in files)
        return [each in stored for each in traces_of_it]

    assert all(left())
    assert "erased: 1" in lextrace("erase", "--trace", ONE, "--db", location).stdout
    assert not any(left())
    assert store.traces.find(TraceFilter(search="혼외")) == []
    assert [summary.trace_id for summary in store.traces.find(TraceFilter(search="월세"))] == [TWO]
    assert store.activity.traces()[0]["traces"] == 1


def test_a_tombstone_turns_away_a_resend_and_a_review_and_the_chain_holds(store):
    ingest(store, *turn(1))
    store.erasure.erase([ONE], "operator", "asked for")
    ingest(store, *turn(1), *turn(2))
    store.records.add(Record(ONE, "ruling", {"note": SECRET}))
    assert kept(store) == {2}
    assert [(r.kind, r.actor, r.body) for r in store.records.of([ONE])] == [
        ("erasure", "operator", {"reason": "asked for"})
    ]
    assert (store.verify().intact, store.verify().erased) == (True, {ONE})


def test_a_later_turns_finding_stops_quoting_an_erased_turn(store, location):
    chat = {"session.id": "chat"}
    ingest(store, *turn(1, "어제 계약서에 서명하지 않았습니다", **chat))
    history = [("user", "어제 계약서에 서명하였습니다"), ("assistant", ANSWER)]
    ingest(store, *turn(2, "그럼요?", history=history, **chat))
    assert "않았습니다".encode() in all_rows(store) and store.findings.find()
    lextrace("erase", "--trace", ONE, "--db", location)
    assert "않았습니다".encode() not in all_rows(store)


def test_a_dry_run_lists_and_a_hold_blocks(store, location):
    for number, labels in enumerate(
        [{"session.id": "a"}, {"matter_id": "m1"}, {"user.id": "lee"}], 1
    ):
        with days_ago(2):
            ingest(store, *turn(number, **{"user.id": "kim", **labels}))
    db = ("--db", location)
    assert (
        "covers now: 1"
        in lextrace("hold", "place", "--matter", "m1", "--reason", "suit", *db).stdout
    )
    would = lextrace_json("erase", "--user", "kim", "--dry-run", *db, status=1)
    assert (would["erased"], would["held"], kept(store)) == ([ONE], [TWO], {1, 2, 3})
    assert "legal hold: 1" in lextrace("erase", "--user", "kim", *db, status=1).stdout
    assert kept(store) == {2, 3}
    assert "was erased by" in lextrace("audit", ONE, *db, status=2).stderr
    old = lextrace_json("erase", "--older-than", "1", "--dry-run", *db, status=1)
    assert (old["erased"], old["held"]) == ([THREE], [TWO])
    [hold] = lextrace_json("hold", "list", *db)
    lextrace("hold", "lift", hold["id"][:6], *db)
    lextrace("erase", "--user", "kim", *db)
    assert kept(store) == {3}
    assert "name one of" in lextrace("erase", *db, status=2).stderr


def test_a_hold_covers_a_trace_whose_owner_is_not_known_yet(store):
    store.holds.place("user", ["kim"], "", "operator")
    Intake(store).accept(traces(*turn(1, **{"user.id": "kim"})))
    assert store.erasure.erase([ONE], "operator", "") == ([], [ONE])


def test_retention_is_shorter_without_an_ai_step_and_spares_what_is_held(store):
    for number, age in ((1, 31), (2, 29), (3, 31)):
        with days_ago(age):
            ingest(store, *turn(number, **{"session.id": f"chat{number}"}))
    for number, age in ((4, 8), (5, 6)):
        with days_ago(age):
            ingest(store, span("GET /", number))
    ingest(store, *turn(6, at=-START_NS + 10**9))  # Its clock was never set.
    with days_ago(8):
        Intake(store).accept(logs(log("no span ever came", trace=7)))
    Analyst(store).drain()
    store.holds.place("conversation", ["chat3"], "", "operator")
    stop = threading.Event()
    worker = threading.Thread(
        target=retention.run, args=(store, RetentionSettings(keep_days=30), stop)
    )
    worker.start()
    try:
        wait_until(lambda: len(kept(store)) <= 4, "retention")
    finally:
        stop.set()
        worker.join()
    assert kept(store) == {2, 3, 5, 6}
    assert store.verify().intact


def test_serve_erases_by_age(tmp_path):
    with Store(str(tmp_path / "store.db")) as store:
        for number, age in ((1, 3), (2, 1)):
            with days_ago(age):
                ingest(store, *turn(number))
        with Server(store.path, "--keep-days", "2", grpc=False):
            wait_until(lambda: len(kept(store)) < 2, "retention")
        assert kept(store) == {2}
