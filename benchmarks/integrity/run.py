"""The integrity experiment. docs/integrity.md has its method and figures.

python benchmarks/integrity/run.py [--trajectories 100000] [--out results.json]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import cyclopts
from rich.console import Console
from rich.progress import Progress

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.reports.integrity import measure
from lextrace_collectors.store import FindingFilter, Store

HERE = Path(__file__).parent
STATUTES = HERE.parents[1] / "sample_traces" / "statutes"
LEXTRACE = (sys.executable, "-m", "lextrace_cli")
SDK = HERE.parents[1] / "sdk"
AFFECTED = "langchain-core==1.7.0"
STRICT = {"LEXTRACE_STRICT": "1"}  # A fault in the recorder must not pass for a clean run.
PART = 10_000
COST_ROUNDS = 3
RULES = {
    **dict.fromkeys(("assignment", "nested-edit", "parallel-edit"), "message_mutated"),
    "dropped-id": "chunk_field_lost",
    "lost-parent": "missing_parent",
    "cut-call": "tool_ran_on_broken_input",
    "invented-argument": "tool_ran_on_invalid_input",
    "deleted-article": "deleted",
}


class Arm(NamedTuple):
    pipeline: str
    affected: bool  # On langchain-core 1.7.0, or else on the release installed here.
    mix: dict[str, float]


ARMS = {
    "lightweight, 1.7.0": Arm("lightweight", True, {}),
    "lightweight, current": Arm("lightweight", False, {}),
    "deep copy, 1.7.0": Arm("deep-copy", True, {}),
    "Envelope, 1.7.0": Arm("envelope", True, {}),
    "injected faults, current": Arm("lightweight", False, {"faults": 0.08}),
}
# Smaller runs that show how far the outcome depends on the workload.
VARIATIONS = {
    "lightweight, 1.7.0, no blocks": Arm("lightweight", True, {"blocks": 0}),
    "lightweight, 1.7.0, 1% blocks": Arm("lightweight", True, {"blocks": 0.01}),
    "lightweight, 1.7.0, all blocks": Arm("lightweight", True, {"blocks": 1}),
    "ambient, current, no threads": Arm("ambient", False, {"threads": 0}),
    "ambient, current": Arm("ambient", False, {}),
}


def main(
    *,
    trajectories: int = 100_000,
    variations: bool = True,
    out: Path | None = None,
    affected_python: Path | None = None,
) -> None:
    """Run each arm, and print the figures as JSON.

    Parameters
    ----------
    trajectories
        In each arm. A variation has a fiftieth as many.
    variations
        Also run the smaller variations of the workload.
    out
        Write the figures here too.
    affected_python
        An interpreter with langchain-core 1.7.0 and the SDK. By default the run installs one.
    """
    sizes = dict.fromkeys(ARMS, trajectories)
    sizes |= dict.fromkeys(VARIATIONS if variations else (), max(trajectories // 50, 1))
    with (
        tempfile.TemporaryDirectory() as scratch,
        Progress(console=Console(stderr=True), redirect_stdout=False) as bar,
        ThreadPoolExecutor((os.cpu_count() or 1) + 1) as pool,
    ):
        pythons = {False: Path(sys.executable), True: affected_python or _install(Path(scratch))}
        arms = ARMS | VARIATIONS
        jobs = {
            name: pool.submit(_arm, name, arms[name], size, pythons[arms[name].affected], bar)
            for name, size in sizes.items()
        }
        figures = {name: job.result() for name, job in jobs.items()}
        for name, cost in _costs(
            pythons, Path(scratch, "spans"), max(trajectories // 100, 1)
        ).items():
            figures[name] |= cost
    print(json.dumps(figures, indent=1))
    if out:
        out.write_text(json.dumps(figures, indent=1) + "\n")


def _install(folder: Path) -> Path:
    uv, python = Path(sys.executable).with_name("uv"), folder / "venv" / "bin" / "python"
    subprocess.run([uv, "venv", "-q", "-p", sys.executable, folder / "venv"], check=True)
    subprocess.run(
        [uv, "pip", "install", "-q", "--compile-bytecode", "-p", python, AFFECTED, SDK], check=True
    )
    return python


def _arm(name: str, arm: Arm, size: int, python: Path, bar: Progress) -> dict[str, Any]:
    task, truths = bar.add_task(name, total=size), []
    with tempfile.TemporaryDirectory() as folder:
        spans, db = Path(folder, "spans.otlp.jsonl"), Path(folder, "store.db")
        for first in range(0, size, PART):
            truths += _trajectories(arm, python, spans, first, min(PART, size - first))["truths"]
            _lextrace("import", spans, "--db", db, "--statutes", STATUTES)
            bar.update(task, completed=len(truths))
        with Store(str(db)) as store:
            figures = measure(store).as_json()
            alarms = store.findings.find(FindingFilter(severity="warning"))
    return figures | _scored(truths, alarms)


def _costs(pythons: dict[bool, Path], unused: Path, count: int) -> dict[str, dict[str, float]]:
    """Each pipeline without the recorder, in turns, so that a busy machine weighs on each alike."""
    runs = defaultdict(list)
    for _ in range(COST_ROUNDS):
        for name, arm in ARMS.items():
            if not arm.mix:
                bare = _trajectories(
                    arm, pythons[arm.affected], unused, 0, count, OTEL_SDK_DISABLED="true"
                )
                runs[name].append((1000 * bare["cpu_seconds"] / count, bare["peak_mb"]))
    return {
        name: dict(zip(("cpu_ms", "peak_mb"), min(own), strict=True)) for name, own in runs.items()
    }


def _trajectories(arm: Arm, python: Path, out: Path, first: int, count: int, **env: str) -> Any:
    program = [HERE / "trajectories.py", arm.pipeline, first, count, json.dumps(arm.mix)]
    return json.loads(_lextrace("run", "--out", out, "--", python, *program, **env))


def _lextrace(*arguments: object, **env: str) -> str:
    command = [*LEXTRACE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | STRICT | env)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def _scored(truths: list[dict[str, Any]], alarms: list[Finding]) -> dict[str, Any]:
    """Against what each trajectory saw of itself. A mutation counts only with its culprit."""
    raised = defaultdict(list)
    for alarm in alarms:
        raised[alarm.trace_id].append(alarm)
    happened, found, false_alarms = Counter(), Counter(), Counter()
    for truth in truths:
        unasked = "assignment" if truth["mutated"] else "dropped-id" if truth["lost"] else None
        rule = RULES.get(truth["fault"] or unasked)
        own = raised[truth["trace_id"]]
        right = [a for a in own if a.rule == rule and a.culprit in (None, truth["culprit"])]
        if rule:
            happened[truth["fault"] or rule] += 1
            found[truth["fault"] or rule] += bool(right)
        false_alarms.update(alarm.rule for alarm in own if alarm not in right[:1])
    return {"happened": happened, "found": found, "false_alarms": false_alarms}


if __name__ == "__main__":
    cyclopts.run(main)
