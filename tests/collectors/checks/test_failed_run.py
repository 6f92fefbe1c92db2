import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from lextrace_collectors.checks.failed_run import failed_run
from lextrace_collectors.dialects import read_trace
from tests.support.otlp import evidence_in, span, traces

REPLY = '[{"role": "assistant", "parts": [{"type": "text", "content": "답변"}]}]'


def step(operation, id, error=None, **attributes):
    """Step 1 is the top. The others run below it, in the order of their ids."""
    times = (0, 100) if id == 1 else (10 * id, 10 * id + 5)
    if operation:
        attributes["gen_ai.operation.name"] = operation
    if operation == "chat" and error is None:
        attributes["gen_ai.output.messages"] = REPLY
    made = span(f"step {id}", 1, id, None if id == 1 else 1, *times, **attributes)
    if error is not None:
        made.status.CopyFrom(Status(code=Status.STATUS_CODE_ERROR, message=error))
    return made


def failures(*steps):
    found = failed_run(read_trace(evidence_in([traces(*steps)])[0]))
    return [(each.rule, each.about, int(each.span_id, 16)) for each in found]


@pytest.mark.parametrize(
    ("error", "kind", "rule", "about"),
    [
        ("Error code: 429 - {'error': …}", "openai.RateLimitError", "rate_limited", "HTTP 429"),
        ("429 RESOURCE_EXHAUSTED. Quota exceeded", "", "rate_limited", "HTTP 429"),
        ("", "429", "rate_limited", "HTTP 429"),
        ("ThrottlingException: Too many tokens", "", "rate_limited", "ThrottlingException"),
        ("Client error '401 Unauthorized' for url", "", "denied", "HTTP 401"),
        ("Error code: 400 - context too long", "", "rejected", "HTTP 400"),
        ("Error code: 529 - overloaded", "", "unavailable", "HTTP 529"),
        ("Connection error.", "openai.APIConnectionError", "unavailable", "APIConnectionError"),
        ("Request timed out.", "openai.APITimeoutError", "timed_out", "APITimeoutError"),
        ("", "TimeoutError", "timed_out", "TimeoutError"),
        ("민법 제429조와 500만 원", "ValueError", "failed", "ValueError"),
        ("500만 원을 홍길동에게", "", "failed", None),
    ],
)
def test_the_cause_is_a_status_or_a_class_and_never_free_text(error, kind, rule, about):
    call = step("chat", 2, error, **({"error.type": kind} if kind else {}))
    assert failures(step("invoke_agent", 1, "failed"), call) == [(f"run_{rule}", about, 2)]


def test_an_error_that_the_application_swallowed_still_fails_the_run():
    found = failures(step("invoke_agent", 1), step("chat", 2, "Error code: 429"))
    assert found == [("run_rate_limited", "HTTP 429", 2)]


def test_a_retry_that_succeeded_is_no_failure_and_is_not_blamed_for_a_later_one():
    calls = step("chat", 2, "Error code: 429"), step("chat", 3)
    assert failures(step("invoke_agent", 1), *calls) == []
    found = failures(step("invoke_agent", 1, "KeyError: 'draft'"), *calls)
    assert found == [("run_failed", "KeyError", 1)]


def test_a_cancelled_run_and_a_failed_health_check_are_left_alone():
    assert (
        failures(step("invoke_agent", 1, "CancelledError"), step("chat", 2, "CancelledError")) == []
    )
    assert failures(step(None, 1, "HTTP 503")) == []
