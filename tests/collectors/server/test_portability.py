"""What Windows and network drives need, as far as it can be shown on any system."""

import os
import secrets
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from lextrace_collectors.crypto.secret_files import read_or_create
from lextrace_collectors.server import child_process


def test_a_secret_file_is_made_once_and_without_hard_links(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "link")
    path = tmp_path / "new" / "key"
    with ThreadPoolExecutor(8) as pool:
        read = set(pool.map(lambda _: read_or_create(path, secrets.token_bytes), range(8)))
    assert read == {path.read_bytes()} and stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_child_follows_its_parent_without_waiting_on_standard_input(tmp_path):
    (tmp_path / "job.py").write_text(
        "import sys, time; print([sys.stdin.read()], flush=True); time.sleep(600)"
    )
    command = [sys.executable, "-m", child_process.__name__, "job"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdout.readline().strip() == b"['']"
        child.stdin.close()
        assert child.wait(120) != 0
