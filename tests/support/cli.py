"""Run the real `lextrace` command."""

import json
import os
import subprocess
import sys

COMMAND = (sys.executable, "-m", "lextrace_cli")


def lextrace(*args, status=0, input=None, env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, args)],
        capture_output=True,
        encoding="utf-8",
        input=input,
        env={**os.environ, **(env or {})},
    )
    assert done.returncode == status, done.stderr
    return done


def lextrace_json(*args, **options):
    return json.loads(lextrace(*args, "--json", **options).stdout)
