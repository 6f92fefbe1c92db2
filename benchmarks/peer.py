"""A burst of spans into lextrace and into MLflow's tracing server, as ratios within one run.

    python benchmarks/peer.py [--postgresql URL]

docs/benchmarks.md has the method.
"""

import json
import runpy
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cyclopts
import load as own_load
import servers
from platformdirs import user_cache_path
from servers import ask, free_ports, require_analysed, started, stored_bytes, until

MLFLOW = "mlflow==3.18.2"
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
SENDERS = (1, 4)


class Side(NamedTuple):
    start: object  # Given a store, a context that holds the running server.
    searchable: object  # Given the server, its store and a count: whether that many spans are.


def burst(side, db, bodies, spans, senders):
    """The first body, of ten spans, warms the server up."""
    launched = time.perf_counter()
    with side.start(db) as server:
        until(lambda: server.answers(bodies[0]))
        start = time.perf_counter() - launched
        until(lambda: side.searchable(server, db, 10) and server.is_idle())
        size, cpu, began = stored_bytes(db), server.cpu_seconds(), time.perf_counter()
        seconds = server.send(bodies[1:], senders)
        until(lambda: side.searchable(server, db, 10 + spans), pause=0.1)
        return {
            "acknowledged_per_second": spans / seconds,
            "searchable_per_second": spans / (time.perf_counter() - began),
            "cpu_ms_per_span": 1000 * (server.cpu_seconds() - cpu) / spans,
            "bytes_per_span": (stored_bytes(db) - size) / spans,
            "start_seconds": start,
        }


def best(by_senders):
    """The median of the rounds, from the number of senders that suits each figure."""
    return {
        key: round(choose(median(run[key] for run in runs) for runs in by_senders), 3)
        for key in by_senders[0][0]
        for choose in [max if key.endswith("per_second") else min]
    }


def mlflow_side():
    uv, venv = Path(sys.executable).with_name("uv"), user_cache_path("lextrace") / MLFLOW
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, venv], check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--compile-bytecode", "-p", venv, MLFLOW], check=True
    )

    def start(db):
        (port,) = free_ports(1)
        flags = ["--port", port, "--workers", 1, "--backend-store-uri", f"sqlite:///{db}"]
        command = [venv / "bin" / "mlflow", "server", *flags]
        return started(command, port, Path(db).parent, QUIET_MLFLOW)

    return Side(start, lambda _, db, count: ask(db, "SELECT count(*) FROM spans") == count)


def floor(db):
    (port,) = free_ports(1)
    return started([sys.executable, Path(__file__).with_name("floor.py"), db, port], port)


def main(
    *,
    spans: int = 20_000,
    rounds: int = 5,
    load: Path | None = None,
    statutes: Path = own_load.STATUTES,
    postgresql: str | None = None,
):
    """Print each side's figures and their ratios.

    Parameters
    ----------
    load
        Another load: a Python file with `generate(spans, seed, now)`, as load.py has.
    postgresql
        An empty database, which also takes the burst in each round, and keeps them all.
    """
    generate = runpy.run_path(str(load))["generate"] if load else own_load.generate
    sides = {
        "lextrace": Side(
            lambda db: servers.lextrace(db, statutes), lambda server, *_: not server.backlog()
        ),
        "MLflow": mlflow_side(),
        "floor": Side(floor, lambda *_: True),
    }
    sides |= {"PostgreSQL": sides["lextrace"]} if postgresql else {}
    runs, now = {name: defaultdict(list) for name in sides}, datetime.now(UTC)
    for seed, senders in enumerate(SENDERS * rounds):
        requests = [*generate(10, 1000 + seed, now), *generate(spans, seed, now)]
        bodies = [request.SerializeToString() for request in requests]
        for name, side in sides.items():
            with tempfile.TemporaryDirectory() as folder:
                db = postgresql if name == "PostgreSQL" else f"{folder}/store.db"
                runs[name][senders].append(run := burst(side, db, bodies, spans, senders))
                if side is sides["lextrace"]:
                    require_analysed(db, bodies)
            print(name, senders, {key: round(run[key], 2) for key in run}, file=sys.stderr)
    figures = {name: best(list(runs[name].values())) for name in sides}
    for unseen in ("cpu_ms_per_span", "bytes_per_span"):  # They are the database server's.
        figures.get("PostgreSQL", {}).pop(unseen, None)
    ours = figures["lextrace"]
    for other in ("MLflow", "floor"):
        figures[f"lextrace / {other}"] = {k: round(ours[k] / figures[other][k], 3) for k in ours}
    figures["load"] = {"bytes_per_span": round(sum(map(len, bodies[1:])) / spans)}
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    cyclopts.run(main)
