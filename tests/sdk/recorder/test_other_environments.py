"""The recorder beside any app: with no OpenTelemetry or another, and on another Python."""

import json
import re
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

import pytest

from lextrace_collectors.model import coverage
from tests.support.cli import lextrace
from tests.support.llm import Call, Reply, ScriptedModel
from tests.support.recording import (
    CHECKOUT,
    SDK_PINS,
    WITH_SDK,
    Recording,
    record,
    run_bare,
    write_app,
)

UV = Path(sys.executable).with_name("uv")
OLDEST, NEWEST = "3.10", "3.14"

# It has a module named like one of the standard library's, which the recorder imports.
APP = """
import calendar, importlib.metadata, importlib.util, json, sys
import httpx

SCHEMA = {"type": "object", "properties": {"article": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "get_article", "parameters": SCHEMA}}]

def ask():
    body = {"model": "gpt", "tools": TOOLS, "messages": [{"role": "user", "content": "질문"}]}
    httpx.post(sys.argv[1] + "/v1/chat/completions", json=body, trust_env=False)

def origin(name):
    try:
        return importlib.import_module(name).__spec__.origin
    except ImportError as error:
        return str(error)

try:
    from opentelemetry import trace
    from opentelemetry.sdk.trace import TracerProvider
except ImportError:
    ask()
else:
    trace.set_tracer_provider(TracerProvider())
    with trace.get_tracer("app").start_as_current_span("request"):
        ask()

names = "lextrace wrapt jsonschema attr regex rpds typing_extensions sitecustomize opentelemetry"
print(json.dumps({
    "origins": {name: origin(name) for name in [*names.split(), "opentelemetry.sdk.trace"]},
    "installed": sorted(each.name for each in importlib.metadata.distributions()),
    "calendar": calendar.HEARING,
    "path": sys.path,
}))
"""
INVALID = [("tool_call_invalid", "get_article")]


@pytest.fixture
def app(tmp_path):
    (tmp_path / "calendar.py").write_text("HEARING = 1\ntimegm = None\n")
    return write_app(tmp_path, APP)


@pytest.fixture
def model():
    with ScriptedModel(*[Reply(calls=[Call("get_article", {"article": "many"})])] * 2) as llm:
        yield llm.url


@pytest.mark.parametrize(
    ("version", "pins", "joins"),
    [
        (None, (), False),
        (None, ("opentelemetry-api==1.27.0",), False),
        (None, ("opentelemetry-sdk==1.25.0",), True),
        (OLDEST, (), False),
        (NEWEST, ("opentelemetry-sdk==1.45.2",), True),
    ],
)
def test_an_app_imports_what_it_would_and_its_fault_is_found(
    python_with, app, model, version, pins, joins
):
    running = {"python": python_with("httpx==0.28.1", *pins, version=version), "args": [model]}
    recording = record(app, app.parent, **running)
    assert recording.printed == run_bare(app, **running).printed
    assert (recording.summary, recording.stderr) == (INVALID, "")
    assert (recording.trace.name == "request") == joins


def test_what_cannot_be_checked_is_said_once_and_marked(python_with, app, model):
    python = python_with("httpx==0.28.1", version=OLDEST)
    recording = record(app, app.parent, "--digests-only", python=python, args=[model])
    [line] = recording.stderr.splitlines()
    assert line.endswith(f"To mend it: {python} -m pip install regex rpds-py")
    assert "not_recorded.tool_inputs" in coverage.unchecked(recording.trace, has_statutes=True)


@pytest.mark.parametrize("flag", ["-I", "-uE", "-S"])
def test_an_option_that_keeps_the_recorder_out_is_named(flag):
    done = lextrace("run", "--", sys.executable, flag, "-c", "print(1)")
    assert done.stdout == "1\n"
    assert f"not recording: Python's option -{flag[-1]}" in done.stderr


def test_a_launcher_with_a_sitecustomize_of_its_own_keeps_both(tmp_path):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "sitecustomize.py").write_text("THEIRS = True")
    launcher = f"""
    import os, sys
    os.environ["PYTHONPATH"] = {str(tmp_path / "theirs")!r} + os.pathsep + os.environ["PYTHONPATH"]
    program = "import sys, sitecustomize; print(sitecustomize.THEIRS, 'lextrace' in sys.modules)"
    os.execl(sys.executable, sys.executable, "-c", program)
    """
    assert record(write_app(tmp_path, launcher), tmp_path).stdout == "True True\n"


USE_THE_SDK = """
import importlib, importlib.metadata, json, pkgutil, lextrace
from lextrace.legal import extract
from lextrace.tools import ToolInputValidator

missing = set()
for module in pkgutil.walk_packages(lextrace.__path__, "lextrace.", lambda name: None):
    try:
        if "._bootstrap." not in module.name:
            importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        missing.add(error.name)

def get_article(article: int): ...

installed = list(importlib.metadata.distributions())
print(json.dumps({
    "missing": sorted(missing),
    "refusal": ToolInputValidator.from_function(get_article).validate({"articel": 1}),
    "merged": lextrace.Envelope(role="user", content="하나").merge("둘").role,
    "cited": [citation.article for citation in extract("민법 제750조와 제751조")],
    "packages": len(installed),
    "bytes": sum(file.size or 0 for each in installed for file in each.files),
}))
"""
FROM_EXTRAS_AND_FRAMEWORKS = {
    *("defusedxml", "graphviz", "grpc", "httpx", "markupsafe", "yaml"),
    *("langchain", "langchain_core", "langgraph", "mcp"),
}


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_the_sdk_alone_is_small_and_guards_and_records(python_with, app, model, version):
    python = app.parent / "sdk" / "bin" / "python"
    subprocess.check_call([UV, "venv", "-q", "-p", python_with(version=version), python.parents[1]])
    # The oldest Python gets the oldest version of each requirement, and the newest the newest.
    oldest = ["--resolution=lowest-direct", "-r", CHECKOUT / "sdk" / "pyproject.toml"]
    wanted = oldest if version == OLDEST else []
    subprocess.check_call([UV, "pip", "install", "-q", "-p", python, *wanted, CHECKOUT / "sdk"])
    used = json.loads(subprocess.check_output([python, "-c", USE_THE_SDK]))
    assert set(used["missing"]) <= FROM_EXTRAS_AND_FRAMEWORKS
    assert 'Did you mean "article"?' in used["refusal"]
    assert (used["merged"], used["cited"]) == ("user", ["750", "751"])
    assert used["packages"] <= 25 and used["bytes"] <= 40e6

    subprocess.check_call([UV, "pip", "install", "-q", "-p", python, "httpx", "uvicorn==0.40.0"])
    out = app.with_name("out.jsonl")
    command = [python, "-m", "lextrace", "run", "--out", out, "--", python, app, model]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    assert Recording.read(out).summary == INVALID


def test_the_whole_product_requires_all_that_the_sdk_and_its_extras_do():
    def project(folder):
        return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]

    def names(requirements):
        return {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}

    sdk = project(CHECKOUT / "sdk")
    wanted = names(chain(sdk["dependencies"], *sdk["optional-dependencies"].values()))
    assert wanted - {"opentelemetry-api"} <= names(project(CHECKOUT)["dependencies"])


FOR_THE_TYPE_CHECKER = """
from typing import TYPE_CHECKING

import lextrace
from lextrace.tools import ToolInputValidator

if TYPE_CHECKING:
    from database import Session

@lextrace.step(kind="tool")
def get_article(article: Number, session: Session | None = None) -> Session: ...

Number = int
get_article(750)
print(ToolInputValidator.from_function(get_article, skip=["session"]).validate({"article": "x"}))
"""


def test_annotations_that_python_evaluates_late_may_name_what_is_not_imported(
    python_with, tmp_path
):
    app = write_app(tmp_path, FOR_THE_TYPE_CHECKER)
    recording = record(app, tmp_path, python=python_with(*SDK_PINS, version=NEWEST), env=WITH_SDK)
    assert "article: expected an integer" in recording.stdout
    assert json.loads(recording.trace.root.input_text) == {"article": 750}
