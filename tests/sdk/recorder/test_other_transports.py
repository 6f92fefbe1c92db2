"""A model call on any wire is recorded, or its trace says that it was not."""

from pathlib import Path

import pytest

from lextrace_collectors.model.coverage import not_recorded
from tests.sdk.recorder.apps.frameworks.script import ANSWER, QUESTION
from tests.support.recording import SDK_PINS, WITH_SDK, record

APP = Path(__file__).with_name("apps") / "other_transports.py"
PINS = ("aiobotocore==3.11.0", "grpcio==1.86.1", "httpx==0.29.0", "websockets==17.4")

pytestmark = pytest.mark.timeout(600)  # The first builds an environment.


@pytest.fixture(scope="module")
def recording(python_with, tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("transports"), {"AWS_EC2_METADATA_DISABLED": "true"}
    return record(APP, folder, python=python_with(*PINS, *SDK_PINS), env=env | WITH_SDK)


@pytest.mark.parametrize(
    "name",
    [
        *("converse", "converse_on_httpx", "converse_stream"),
        *("invoke", "invoke_by_lines", "invoke_stream"),
    ],
)
def test_a_call_through_aiobotocore_is_recorded_once(recording, name):
    case = recording.case(name)
    trace = case.trace
    assert (case.printed, trace.question, trace.answer) == (ANSWER, QUESTION, ANSWER)
    assert [(step.outcome, step.input_tokens) for step in trace.steps] == [("ok", 42)]
    assert (case.alarms, not_recorded(trace)) == ([], [])


@pytest.mark.parametrize(
    ("name", "gaps"),
    [
        ("grpc_model", ["model_calls"]),
        ("grpc_model_async", ["model_calls"]),
        ("grpc_database", []),
        ("websocket_model", ["model_calls"]),
        ("websocket_model_async", ["model_calls"]),
        ("websocket_model_on_aiohttp", ["model_calls"]),
        ("websocket_database", []),
    ],
)
def test_a_model_call_that_is_not_read_marks_its_trace(recording, name, gaps):
    case = recording.case(name)
    assert (case.printed, not_recorded(case.trace)) == (ANSWER, gaps)


def test_the_log_names_each_wire_once(recording):
    said = [recording.stderr.count(f"calls over {wire}") for wire in ("gRPC", "a WebSocket")]
    assert said == [1, 1]
