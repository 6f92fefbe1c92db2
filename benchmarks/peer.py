"""A burst of spans into lextrace and into MLflow's tracing server, as ratios within one run.

    python benchmarks/peer.py ../shared/load [--statutes DIR] [--postgresql URL]

The folder holds `otlp_load.py`, which makes and sends the load. docs/benchmarks.md has the method.
"""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

import cyclopts
import httpx
import psutil

MLFLOW = "mlflow==3.18.2"
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
HEADERS = {"x-mlflow-experiment-id": "0", "content-type": "application/x-protobuf"}
SENDERS = (1, 4)
PATIENCE_SECONDS = 300
WEB = httpx.Client(trust_env=False, timeout=PATIENCE_SECONDS)


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the server did not get there")
        time.sleep(0.02)


def ask(db, sql):
    with closing(sqlite3.connect(db, timeout=60)) as connection:
        return connection.execute(sql).fetchone()[0]


def stored_bytes(db):
    return ask(db, "PRAGMA page_count") * ask(db, "PRAGMA page_size") if Path(db).exists() else 0


def family(server):
    return [server, *server.children(recursive=True)]


def cpu_seconds(server):
    return sum(sum(process.cpu_times()[:4]) for process in family(server))


@contextmanager
def started(command, folder):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    server = psutil.Popen(
        list(map(str, command)), cwd=folder, env=os.environ | QUIET_MLFLOW, **quiet
    )
    try:
        yield server
    finally:
        members = family(server)
        server.terminate()
        for straggler in psutil.wait_procs(members, timeout=10)[1]:
            straggler.kill()


def accepts(url, body):
    with suppress(httpx.TransportError):
        return WEB.post(f"{url}/v1/traces", content=body, headers=HEADERS).is_success
    return False


def is_idle(server):
    before = cpu_seconds(server)
    time.sleep(0.5)
    return cpu_seconds(server) - before < 0.05


def burst(load, side, spans, senders, db=None):
    """`side` gives a command, and a test of whether so many spans are searchable."""
    now = datetime.now(UTC)
    (first, _), batches = load.encode(10, 1, now)[0], load.encode(spans, 2, now)
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        ports = one.getsockname()[1], two.getsockname()[1]
    url = f"http://127.0.0.1:{ports[0]}"
    with tempfile.TemporaryDirectory() as folder:
        db = db or f"{folder}/store.db"
        command, searchable = side(db, *ports)
        launched = time.perf_counter()
        with started(command, folder) as server:
            until(lambda: accepts(url, first))
            start = time.perf_counter() - launched
            until(lambda: searchable(10) and is_idle(server))
            size, cpu, began = stored_bytes(db), cpu_seconds(server), time.perf_counter()
            sent = load.send(f"{url}/v1/traces", batches, senders, {"x-mlflow-experiment-id": "0"})
            if sent["acknowledged"] != spans:
                raise RuntimeError(f"not every span was acknowledged: {sent}")
            until(lambda: searchable(10 + spans) or time.sleep(0.08))
            return {
                "acknowledged_per_second": spans / sent["seconds"],
                "searchable_per_second": spans / (time.perf_counter() - began),
                "cpu_ms_per_span": 1000 * (cpu_seconds(server) - cpu) / spans,
                "bytes_per_span": (stored_bytes(db) - size) / spans,
                "start_seconds": start,
                "memory_mb": [round(each.memory_info().rss / 2**20) for each in family(server)],
            }


def best(runs):
    """Each figure from the number of senders that suits it."""
    pick = {key: max if key.endswith("per_second") else min for key in runs[0]}
    return {key: choose(run[key] for run in runs) for key, choose in pick.items()}


def installed_mlflow():
    from platformdirs import user_cache_path

    uv, venv = Path(sys.executable).with_name("uv"), user_cache_path("lextrace") / MLFLOW
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, venv], check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--compile-bytecode", "-p", venv, MLFLOW], check=True
    )
    return venv / "bin" / "mlflow"


def main(
    folder: Path,
    *,
    spans: int = 20_000,
    statutes: Path | None = None,
    postgresql: str | None = None,
):
    """Print each side's figures and their ratios. `--postgresql` names an empty database."""
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    load, mlflow_command = import_module("otlp_load"), installed_mlflow()

    def lextrace(db, port, dashboard_port):
        flags = ["--db", db, "--otlp-port", port, "--port", dashboard_port, "--grpc-port", 0]
        flags += ["--statutes", statutes.absolute()] if statutes else []
        health = f"http://127.0.0.1:{port}/healthz"
        return [
            sys.executable,
            "-m",
            "lextrace_cli",
            "serve",
            *flags,
        ], lambda _: WEB.get(health).json() == {"pending": 0}

    def mlflow(db, port, _):
        flags = ["--port", port, "--workers", 1, "--backend-store-uri", f"sqlite:///{db}"]
        return [
            mlflow_command,
            "server",
            *flags,
        ], lambda count: ask(db, "SELECT count(*) FROM spans") == count

    ours, theirs = (
        best([burst(load, side, spans, n) for n in SENDERS]) for side in (lextrace, mlflow)
    )
    ratios = {key: ours[key] / theirs[key] for key in ours if key != "memory_mb"}
    figures = {"lextrace": ours, "MLflow": theirs, "ratio": ratios}
    if postgresql:
        shared = burst(load, lextrace, spans, SENDERS[-1], postgresql)
        figures["PostgreSQL"] = {key: value for key, value in shared.items() if "per_second" in key}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    cyclopts.run(main)
