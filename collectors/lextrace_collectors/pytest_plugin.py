"""The `lextrace_check` fixture, which fails a test whose agent raises a finding.

pytest loads this file in every run, so it imports the rest of lextrace only when it is used.
"""

from collections import defaultdict
from collections.abc import Generator
from functools import cache
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lextrace_collectors.model.finding import Finding, Severity

FIXTURE = "lextrace_check"
_running: list["Check"] = []


class Check:
    """Set `fail_on` to "error" to let warnings pass, or add rule codes to `allow`."""

    def __init__(self) -> None:
        self.fail_on: Severity = "warning"
        self.allow: set[str] = set()
        self.spans: list[Any] = []

    def findings(self) -> "list[Finding]":
        """Of the steps that have ended so far. `LEXTRACE_STATUTES` applies."""
        import os
        from pathlib import Path

        from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

        from lextrace.legal import verify
        from lextrace_collectors.checks import check
        from lextrace_collectors.checks.context import Context
        from lextrace_collectors.dialects import read_trace
        from lextrace_collectors.ingest import otlp
        from lextrace_collectors.settings.legal import open_folder

        named = (os.environ.get(name) for name in ("LEXTRACE_STATUTES", "LEXTRACE_PRECEDENTS"))
        folder = open_folder(*(Path(path) if path else None for path in named))
        segments = defaultdict(list)
        for segment in otlp.split(encode_spans(self.spans)).segments:
            segments[segment.trace_id].append(segment)
        traces = [read_trace(otlp.read_evidence(*item)) for item in segments.items()]
        return [
            finding
            for trace in traces
            for finding in check(trace, Context(verdicts=verify(trace.answer or "", folder)))
        ]

    def complaints(self) -> list[str]:
        from lextrace_collectors.model.finding import SEVERITIES

        if self.fail_on not in SEVERITIES:
            raise ValueError(f"fail_on is one of {SEVERITIES}, not {self.fail_on!r}")
        failing = SEVERITIES[: SEVERITIES.index(self.fail_on) + 1]
        return [
            f"{found.severity} [{found.rule}] {found.message()}"
            for found in self.findings()
            if found.severity in failing and found.rule not in self.allow
        ]


@cache
def _record() -> None:
    """For the rest of the run, since the recorder cannot be taken off again."""
    from lextrace import recorder

    recorder.divert(lambda span: _running[-1].spans.append(span) if _running else None)


def _start() -> Check:
    if not _running:
        _record()
        _running.append(Check())
    return _running[-1]


def _judge() -> None:
    if _running and (found := _running[-1].complaints()):
        _running.clear()
        pytest.fail("lextrace found:\n" + "\n".join(found), pytrace=False)


@pytest.fixture(name=FIXTURE)
def lextrace_check() -> Check:
    """Record the test's agent runs, and fail it on any error or warning."""
    return _start()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if FIXTURE in getattr(item, "fixturenames", ()):  # Another fixture may run the agent.
        _start()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    yield
    _judge()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    try:
        yield
        _judge()  # A fixture may have held a consultation open until now.
    finally:
        _running.clear()
