"""Run a program under the recorder, and read what it recorded as the collector would."""

import json
import os
import subprocess
import sys
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from lextrace_collectors.checks import check
from lextrace_collectors.checks.context import Context
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.ingest import otlp
from tests.support.cli import lextrace

CHECKOUT = Path(__file__).parents[2]
STRICT = {"LEXTRACE_STRICT": "1", "PYTHONPATH": str(CHECKOUT)}
# For an app that imports lextrace in an environment of its own: what to install, and what to set.
SDK_PINS = (
    *("jsonschema==4.26.0", "opentelemetry-sdk==1.46.1", "pydantic==2.14.4"),
    *("regex==2026.12.28", "wrapt==2.5.2"),
)
WITH_SDK = {"PYTHONPATH": os.pathsep.join(map(str, [CHECKOUT, CHECKOUT / "sdk"]))}


@dataclass
class Recording:
    traces: list
    text: str = ""
    stdout: str = ""
    stderr: str = ""

    @classmethod
    def read(cls, path, stdout="", stderr=""):
        segments = defaultdict(list)
        text = path.read_text(encoding="utf-8")
        if text:
            with path.open("rb") as file:
                for request in otlp.read_file(file):
                    for segment in otlp.split(request).segments:
                        segments[segment.trace_id].append(segment)
        traces = [read_trace(otlp.read_evidence(*item)) for item in segments.items()]
        return cls(sorted(traces, key=lambda trace: trace.start_ns), text, stdout, stderr)

    @property
    def trace(self):
        [only] = self.traces
        return only

    @property
    def findings(self):
        return [finding for trace in self.traces for finding in check(trace, Context())]

    @property
    def alarms(self):
        return [finding for finding in self.findings if finding.severity != "info"]

    @property
    def summary(self):
        """Each finding as its rule and whom or what it names."""
        return [(f.rule, f.culprit or f.field or f.tool) for f in self.findings]

    @property
    def printed(self):
        return json.loads(self.stdout)

    def steps(self, kind):
        return [step for trace in self.traces for step in trace.steps if step.kind == kind]

    def case(self, name):
        """What one case of an app built on `tests.support.cases` recorded and returned."""
        start, end, result = self.printed[name]
        traces = [trace for trace in self.traces if start <= trace.start_ns <= end]
        return Recording(traces, stdout=json.dumps(result))

    @property
    def results(self):
        return {name: result for name, (_, _, result) in self.printed.items()}


def write_app(folder, *sources):
    app = folder / "app.py"
    app.write_text("\n".join(map(textwrap.dedent, sources)), encoding="utf-8")
    return app


def record(app, folder, *flags, python=sys.executable, args=(), env=None, status=0):
    out = folder / "spans.otlp.jsonl"
    done = lextrace(
        "run",
        "--out",
        out,
        *flags,
        "--",
        python,
        app,
        *args,
        env=STRICT | (env or {}),
        status=status,
    )
    return Recording.read(out, done.stdout, done.stderr)


def run_bare(app, python=sys.executable, args=(), env=None):
    done = subprocess.run(
        [python, app, *args],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | STRICT | (env or {}),
    )
    assert done.returncode == 0, done.stderr
    return Recording([], stdout=done.stdout, stderr=done.stderr)
