from tests.support.cli import lextrace, lextrace_json
from tests.support.recording import record, write_app

APP = """
import lextrace
for user in ("김철수", "lee", "park"):
    with lextrace.consultation("질문", user=user):
        pass
"""


def test_with_the_digest_key_a_user_is_held_and_erased_by_the_real_name(tmp_path):
    key, db = {"LEXTRACE_DIGEST_KEY": "the agents' key"}, ("--db", tmp_path / "store.db")
    kim, lee, _ = record(write_app(tmp_path, APP), tmp_path, "--digests-only", env=key).traces
    lextrace("import", tmp_path / "spans.otlp.jsonl", *db)
    assert "LEXTRACE_DIGEST_KEY" in lextrace("erase", "--user", "lee", *db, status=2).stderr
    lextrace("hold", "place", "--user", "lee", *db, env=key)
    assert lextrace_json("erase", "--user", "lee", *db, env=key, status=1)["held"] == [lee.id]
    assert lextrace_json("erase", "--user", "김철수", *db, env=key)["erased"] == [kim.id]
