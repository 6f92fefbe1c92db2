import subprocess
import sys
from pathlib import Path

from tests.support import server
from tests.support.recording import CHECKOUT


def test_the_demo_runs_from_a_wheel_with_its_samples(tmp_path, monkeypatch):
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "venv" / "bin" / "python"
    subprocess.run([uv, "build", "-q", "--wheel", "-o", tmp_path, CHECKOUT], check=True)
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([uv, "pip", "install", "-q", "-p", python, *tmp_path.glob("*.whl")], check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(server, "COMMAND", [python.with_name("lextrace")])
    own_store = tmp_path / "own.db"
    with server.Server(
        None, command="demo", dashboard=True, env={"LEXTRACE_DB": str(own_store)}
    ) as demo:
        groups = demo.http.get("/api/v1/groups").json()["items"]
    assert {"message_mutated", "tool_ran_on_broken_input", "deleted"} <= {g["rule"] for g in groups}
    assert not own_store.exists()
