import gzip
import io
import json

from lextrace_collectors.ingest.importing import import_file
from lextrace_collectors.store import Store
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import as_json, log, logs, span, trace_id, traces

REQUESTS = [
    traces(span("상담", nan=float("nan"), raw=b"\x00"), span(trace=2)),
    traces(span(id=2, parent=1), service="tools"),
    logs(log("질문"), log("starting up", trace=0)),
]
JSONL = b"".join(as_json(request) + b"\n" for request in REQUESTS)


def evidence(db):
    with Store(str(db)) as store:
        return {key: set(store.evidence.segments(key)) for key in store.evidence.trace_ids()}


def test_import_stores_analyses_and_says_what_it_did(tmp_path):
    db = tmp_path / "store.db"
    done = lextrace("import", "--db", db, "-", input=JSONL.decode())
    assert done.stdout == "Imported 3 spans in 2 traces, and 1 log record.\n"
    assert "100%" in done.stderr
    assert "skipped 1 log record" in done.stderr
    with Store(str(db)) as store:
        assert (store.traces.get(trace_id(1)).span_count, store.queue.backlog()) == (2, 0)


def test_bad_files_and_lines_are_named_and_the_rest_imported(tmp_path):
    missing, mixed = tmp_path / "missing.json", tmp_path / "[mixed].jsonl"
    mixed.write_bytes(JSONL + b"oops\n")
    done = lextrace("import", "--db", tmp_path / "store.db", missing, mixed, "--json", status=2)
    problems = [
        f"{missing}: No such file or directory",
        f"{mixed}: line 4: not valid JSON: Expecting value (column 1)",
    ]
    assert json.loads(done.stdout) == {"traces": 2, "spans": 3, "logs": 1, "problems": problems}
    assert all(problem in done.stderr for problem in problems)


def test_an_upload_reports_its_progress_and_keeps_its_stream(tmp_path):
    lines = [as_json(traces(span(trace=n, text="x" * 200_000))) for n in range(1, 31)]
    stream, shares = io.BytesIO(b"\n".join([*lines, *[b"oops"] * 103])), []
    with Store(str(tmp_path / "store.db")) as store:
        imported = import_file(store, stream, shares.append)
    assert (imported.spans, len(imported.problems), imported.more_problems) == (30, 1, 0)
    assert imported.problems[0].endswith("(and 102 more like it)")
    assert shares == sorted(shares)
    assert (shares[0] < 0.5, shares[-1], stream.closed) == (True, 1.0, False)


def test_an_export_imports_again_unchanged(tmp_path):
    first, second, out = tmp_path / "first.db", tmp_path / "second.db", tmp_path / "all.jsonl.gz"
    lextrace("import", "--db", first, "-", input=JSONL.decode())
    before = evidence(first)

    lextrace("export", "--db", first, "--out", out)
    for db in (first, second):
        lextrace("import", "--db", db, out)

    assert evidence(first) == evidence(second) == before
    assert out.stat().st_mode & 0o777 == 0o600
    one = lextrace("export", "--db", first, trace_id(2)).stdout
    assert one.encode() == as_json(traces(span(trace=2))) + b"\n"
    assert one.encode() in gzip.decompress(out.read_bytes())
    assert "store itself" in lextrace("export", "--db", first, "--out", first, status=2).stderr
    assert "ffff" in lextrace("export", "--db", first, "f" * 32, status=2).stderr


def test_every_public_file_is_imported_and_survives_an_export(outside, tmp_path):
    root, out = outside / "traces" / "public", tmp_path / "all.jsonl"
    expected = json.loads((root / "expected.json").read_bytes())
    first, second = tmp_path / "first.db", tmp_path / "second.db"

    imported = lextrace_json("import", "--db", first, *(root / name for name in expected))
    lextrace("export", "--db", first, "--out", out)
    lextrace("import", "--db", second, out)

    assert imported["spans"] == sum(each["span_count"] for each in expected.values())
    assert imported["traces"] == sum(each["trace_count"] for each in expected.values())
    assert evidence(first) == evidence(second)
