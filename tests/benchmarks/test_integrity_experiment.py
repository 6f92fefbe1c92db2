import json
import subprocess
import sys

from tests.support.recording import CHECKOUT


def test_a_small_run_finds_just_what_happened():
    script = CHECKOUT / "benchmarks" / "integrity" / "run.py"
    command = [sys.executable, script, "--trajectories", "500", "--no-variations"]
    arms = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    for figures in arms.values():
        assert (figures["traces"], figures["judged"]) == (500, 500)
        assert (figures["found"], figures["false_alarms"]) == (figures["happened"], {})
    assert len(arms["injected faults, current"]["found"]) == 8
    assert {name for name, figures in arms.items() if figures["verdict"] == "fails"} == {
        "lightweight, 1.7.0",
        "injected faults, current",
    }
