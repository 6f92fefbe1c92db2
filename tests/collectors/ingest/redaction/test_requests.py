import json

import pytest

from lextrace_collectors.analysis.analyser import Analyst, load_trace
from lextrace_collectors.errors import UserError
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.ingest.redaction import Redactor, keys, redact_request
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Store
from tests.support.cli import lextrace, lextrace_json
from tests.support.otlp import as_json, key_values, log, logs, span, trace_id, traces
from tests.support.samples import FOLDER, load
from tests.support.server import Server
from tests.support.turns import ANSWER, turn

PHONE = "010-9876-5432"
PIECES = ["전화는 010-98", "76-54", "32입니다"]
ON = RedactionSettings(redact=True, redaction_key="k" * 16)


def redacted(request):
    redact_request(Redactor(b"key"), request)
    return as_json(request).decode()


def test_every_place_in_a_span_and_a_log_is_reached():
    nested = {
        "list": [{"deep": PHONE}],
        PHONE: "key",
        "raw": PHONE.encode(),
        "number": 9001011987654,
    }
    step = span(f"call {PHONE}", **nested)
    step.status.message = step.trace_state = PHONE
    step.events.add(name=PHONE, attributes=key_values(nested))
    step.links.add(attributes=key_values(nested))
    for request in (traces(step, service=PHONE), logs(log(nested, **nested))):
        assert "[phone:" in redacted(request)
        assert b"9876" not in request.SerializeToString() and "9001011987654" not in str(request)


@pytest.mark.parametrize(
    "attributes",
    [
        lambda piece, slot: {"delta": piece, "slot": slot},
        lambda piece, slot: {"gen_ai.content.chunk": piece, "choice.index": slot},
        lambda piece, slot: {
            "chunk": json.dumps({"choices": [{"index": slot, "delta": {"content": piece}}]})
        },
    ],
)
def test_a_value_split_across_interleaved_events_or_logs_is_found(attributes):
    held = [attributes(text, slot) for piece in PIECES for slot, text in ((0, piece), (1, "가"))]
    step = span()
    for each in held:
        step.events.add(name="chunk", attributes=key_values(each))
    for request in (traces(step), logs(*(log(None, **each) for each in held))):
        text = redacted(request)
        assert text.count("[phone:") == 1 and "76-54" not in text and "010-98" not in text


def test_the_recorders_deltas_are_joined_by_slot_and_its_digests_left_alone():
    deltas = [
        [n, slot, text, None, None]
        for n, p in enumerate(PIECES)
        for slot, text in ((0, p), (1, "7"))
    ]
    digests = "4111111111111111"
    request = traces(
        span(
            **{"lextrace.chunks": json.dumps({"deltas": deltas}), "lextrace.messages.read": digests}
        )
    )
    redacted(request)
    chunks, read = (
        a.value.string_value for a in request.resource_spans[0].scope_spans[0].spans[0].attributes
    )
    joined = "".join(row[2] for row in json.loads(chunks)["deltas"] if row[1] == 0)
    assert (joined, read) == (Redactor(b"key").text("".join(PIECES)), digests)


@pytest.mark.parametrize(
    ("replayed", "rules"),
    [
        (f"제 번호는 {PHONE}입니다", []),
        ("제 번호는 010-9876-5", []),
        ("제 번호는 010-9876-5433입니다", ["changed_statement"]),
    ],
    ids=["same", "cut by a limit", "edited"],
)
def test_redaction_neither_raises_an_alarm_nor_hides_one(store, replayed, rules):
    chat = {"session.id": "chat"}
    first = turn(1, f"제 번호는 {PHONE}입니다", **chat)
    second = turn(2, "그럼요?", history=[("user", replayed), ("assistant", ANSWER)], **chat)
    Intake(store, ON).accept(traces(*first, *second), complete=True)
    Analyst(store).drain()
    assert [finding.rule for finding in store.findings.find()] == rules
    assert "9876" not in load_trace(store, trace_id(1)).question


def test_a_pseudonym_breaks_no_tools_schema(store):
    schema = {
        "type": "object",
        "properties": {"to": {"type": "string", "pattern": r"^[\d-]+$", "maxLength": 13}},
    }
    call = {"type": "tool_call", "id": "c", "name": "sms", "arguments": {"to": PHONE}}
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.tool.definitions": json.dumps(
            [{"type": "function", "name": "sms", "parameters": schema}]
        ),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [call]}]),
    }
    Intake(store, ON).accept(traces(span(**attributes)), complete=True)
    Analyst(store).drain()
    assert load_trace(store, trace_id(1)).steps[0].tool_schemas
    assert store.findings.find() == []


def test_the_samples_give_the_same_findings_when_redacted(tmp_path):
    found = []
    for name, redaction in (("plain", None), ("redacted", ON)):
        with Store(str(tmp_path / name)) as store:
            for path in FOLDER.glob("*.gz"):
                load(store, path, redaction=redaction)
            found.append({finding.id for finding in store.findings.find()})
    assert found[0] == found[1] != set()


def test_serve_needs_no_key_and_a_user_is_erased_by_their_real_address(tmp_path):
    db = tmp_path / "store.db"
    with Server(db, "--redact", grpc=False) as server, Store(str(db)) as store:
        for _ in range(2):
            server.post(traces(*turn(1, f"번호 {PHONE}", **{"user.id": "kim@firm.example"})))
        server.settle()
        [summary] = store.traces.find()
        assert (summary.user[:7], summary.question[:10]) == ("[email:", "번호 [phone:")
        assert len(store.evidence.segments(summary.trace_id)) == 1
        assert "erased: 1" in lextrace("erase", "--user", "kim@firm.example", "--db", db).stdout


def test_a_key_file_saved_by_an_editor_is_the_same_key_and_an_empty_one_is_refused(tmp_path):
    settings, address = RedactionSettings(redact=True), "kim@example.com"
    with Store(str(tmp_path / "store.db")) as store:
        pseudonym, file = keys.redactor(store, settings).text(address), keys.key_file(store)
        file.write_text(file.read_text() + "\r\n", encoding="utf-8-sig")
        assert keys.redactor(store, settings).text(address) == pseudonym != address
        file.write_text("\n")
        with pytest.raises(UserError, match="is empty"):
            keys.redactor(store, settings)


def test_postgresql_needs_one_key_for_all_collectors(postgres):
    with Store(postgres.new_database()) as store, pytest.raises(UserError, match="--redaction-key"):
        Intake(store, RedactionSettings(redact=True))


def test_a_name_is_found_behind_its_pseudonym_in_a_copy_and_never_missed_for_want_of_the_key(
    tmp_path,
):
    name, db, copy = "고객번호 123456", tmp_path / "store.db", tmp_path / "copy.db"
    with Store(str(db)) as store:
        patterns = RedactionSettings(redact_pattern=(r"고객번호 \d{6}",))
        Intake(store, patterns).accept(traces(*turn(1, **{"user.id": name})), complete=True)
        Analyst(store).drain()
        assert "고객번호" not in str(store.records.find())
    lextrace("copy", db, copy)
    assert len(lextrace_json("traces", "--user", name, "--db", copy)) == 1
    assert "covers now: 1" in lextrace("hold", "place", "--user", name, "--db", copy).stdout
    assert (
        "typed exactly"
        in lextrace("erase", "--user", "고객번호123456", "--db", copy, status=2).stderr
    )
    copy.with_name("copy.db.redaction-key").unlink()
    assert "without its key" in lextrace("erase", "--user", name, "--db", copy, status=2).stderr
