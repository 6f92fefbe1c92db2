import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace_collectors.analysis.analyser import load_trace
from lextrace_collectors.audit import audit_of, bundles, reviews
from lextrace_collectors.crypto.signing import Unsound
from lextrace_collectors.errors import UserError
from lextrace_collectors.settings.privacy import SigningSettings
from lextrace_collectors.store import Store
from lextrace_collectors.store.ledger.records import records
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import trace_id
from tests.support.samples import ANALYSIS
from tests.support.turns import ANSWER, ingest, turn

KEY = trace_id(2)


def fill(store):
    chat = {"session.id": "chat"}
    ingest(store, *turn(1, "어제 계약서에 서명하지 않았습니다", **chat))
    history = [("user", "어제 계약서에 서명하였습니다"), ("assistant", ANSWER)]
    ingest(store, *turn(2, "그럼요?", "민법 제750조입니다.", history=history, **chat))
    reviews.sign_off(store, audited(store), "rejected", "다시 작성", "reviewer")


def audited(store):
    return audit_of(store, load_trace(store, KEY), ANALYSIS)


def files_of(packed):
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    with Store(str(tmp_path_factory.mktemp("bundle") / "store.db")) as store:
        fill(store)
        return bundles.bundle(store, KEY, ANALYSIS, SigningSettings(), "ko")


def test_a_bundle_holds_the_answers_evidence_and_nothing_of_another_trace(packed):
    files = files_of(packed)
    assert {r["kind"] for r in json.loads(files["records.json"])} == {
        "comparison",
        "sign_off",
        "statute_text",
    }
    assert json.loads(files["findings.json"])[0]["rule"] == "changed_statement"
    whole = b"".join(files.values()).decode()
    assert "그 손해를 배상할 책임이 있다" in whole and "서명하였습니다" in whole
    assert "서명하지" not in whole
    assert trace_id(1) not in whole


@given(st.data())
def test_any_changed_byte_of_a_file_is_noticed(packed, data):
    files = files_of(packed)
    name = data.draw(st.sampled_from(sorted(files.keys() - {bundles.MANIFEST})))
    content = bytearray(files[name])
    content[data.draw(st.integers(0, 10**6)) % len(content)] ^= 1
    with pytest.raises(Unsound, match=f"{name}' was changed"):
        bundles.check_bundle(zipped(files | {name: bytes(content)}))


def test_a_file_added_or_removed_or_a_changed_manifest_is_noticed(packed):
    files = files_of(packed)
    forged = files[bundles.MANIFEST].replace(KEY.encode(), trace_id(3).encode())
    for altered, cause in (
        (zipped(files | {"extra": b""}), "was added"),
        (zipped({k: v for k, v in files.items() if k != "records.json"}), "was removed"),
        (zipped(files | {bundles.MANIFEST: forged}), "signature"),
        (io.BytesIO(packed[:-40]), "ZIP"),
    ):
        with pytest.raises(Unsound, match=cause):
            bundles.check_bundle(altered)


def in_folder(folder, files):
    return {folder + name: content for name, content in {"": b"", **files}.items()}


def test_a_bundle_unpacked_and_packed_again_in_a_folder_verifies(packed):
    signed = bundles.check_bundle(zipped(in_folder("답변 (1)/", files_of(packed))))
    assert signed.statement["trace_id"] == KEY


def test_a_folder_hides_no_other_file_and_leads_nowhere_else(packed):
    files = files_of(packed)
    for altered, cause in (
        (in_folder("answer/", files) | {"extra": b""}, "'extra' was added"),
        (in_folder("answer/", files) | {"report.html": b""}, "two files of one name"),
        (in_folder("../", files), "not a signed file"),
        (in_folder("/", files), "not a signed file"),
    ):
        with pytest.raises(Unsound, match=cause):
            bundles.check_bundle(zipped(altered))


@pytest.mark.parametrize("moved", ["report.html", "records.json"])
def test_a_signed_file_outside_the_folder_is_noticed(packed, moved):
    files = in_folder("answer/", files_of(packed))
    files[moved] = files.pop(f"answer/{moved}")
    with pytest.raises(Unsound, match=f"'{moved}' was added"):
        bundles.check_bundle(zipped(files))


APPLE_DOUBLE = (
    b"\0\5\x16\7\0\2\0\0Mac OS X        \0\2"
    + bytes(58)
    + b"ATTR\0\0<a\0com.apple.quarantine\0q/0083;65a1b2c3;Safari;\0"
)
DS_STORE = b"\0\0\0\1Bud1" + bytes(10_000)


def as_finder_packs(folder, files):
    files = files | {".DS_Store": DS_STORE}
    doubles = {f"._{name}": APPLE_DOUBLE for name in files}
    packed = {folder + name: content for name, content in files.items()}
    if folder:
        packed |= {folder: b"", "__MACOSX/": b"", f"__MACOSX/._{folder[:-1]}": APPLE_DOUBLE}
    return packed | in_folder(f"__MACOSX/{folder}", doubles)


@pytest.mark.parametrize("folder", ["", "답변 2/"])
def test_a_bundle_packed_again_by_macos_finder_verifies(packed, folder):
    signed = bundles.check_bundle(zipped(as_finder_packs(folder, files_of(packed))))
    assert signed.statement["trace_id"] == KEY


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("__MACOSX/answer/report.html", APPLE_DOUBLE),
        ("__MACOSX/answer/._opinion.html", APPLE_DOUBLE),
        ("__MACOSX/answer/._report.html", b"Approved"),
        ("__MACOSX/answer/._report.html", APPLE_DOUBLE + b"<h1>Approved</h1>"),
        ("__MACOSX/answer/._report.html", APPLE_DOUBLE + b'<p style="color: red">Approved'),
        ("__MACOSX/answer/._report.html", APPLE_DOUBLE + bytes(10_000) + b"<html>"),
        ("__MACOSX/answer/", b"Approved"),
        ("answer/.DS_Store", b"Approved"),
        ("answer/report.DS_Store", DS_STORE),
    ],
    ids=range(9),
)
def test_nothing_else_passes_as_finders_own(packed, path, content):
    files = as_finder_packs("answer/", files_of(packed)) | {path: content}
    with pytest.raises(Unsound, match=f"{path.removeprefix('answer/')}' was added"):
        bundles.check_bundle(zipped(files))


def test_it_verifies_on_a_machine_with_no_store_or_key(store, location, tmp_path):
    fill(store)
    out, elsewhere = tmp_path / "answer.zip", {"XDG_DATA_HOME": str(tmp_path / "elsewhere")}
    signer = lextrace("bundle", KEY, "--out", out, "--db", location).stdout.split()[-1].rstrip(".")
    assert lextrace_json("verify", out)["key_known"]
    assert "Ask its sender" in lextrace("verify", out, env=elsewhere).stdout
    assert lextrace_json("verify", out, "--public-key", signer.upper(), env=elsewhere)["key_known"]
    lextrace("verify", out, "--public-key", "0" * 64, status=1)
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    "statement",
    [
        records.update().where(records.c.kind == "sign_off").values(actor="x"),
        records.update().where(records.c.kind == "statute_text").values(body='{"text": "없다"}'),
    ],
)
def test_an_altered_record_or_statute_text_is_not_signed(store, statement):
    fill(store)
    with store._db.write() as connection:
        connection.execute(statement)
    with pytest.raises(UserError, match="altered"):
        bundles.bundle(store, KEY, ANALYSIS, SigningSettings(), "en")
