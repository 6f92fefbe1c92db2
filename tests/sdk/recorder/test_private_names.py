"""Where a library no longer has a name that a hook needs, the recorder says what it misses."""

from lextrace_collectors.model.coverage import not_recorded
from tests.support.recording import Recording, run_bare, write_app

APP = """
    import sys

    import httpx2
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.tools import BaseTool

    import lextrace

    del httpx2.Client._send_single_request, BaseTool._to_args_and_kwargs
    lextrace.instrument(out=sys.argv[1])
    for _ in range(2):
        print(FakeListChatModel(responses=["답변"]).invoke("질문").content)
"""


def test_a_name_that_is_gone_is_said_once_and_marked_on_each_trace(tmp_path):
    out = tmp_path / "spans.otlp.jsonl"
    done = run_bare(write_app(tmp_path, APP), args=[out])
    assert done.stdout.split() == ["답변", "답변"]
    assert done.stderr.count("httpx2.Client._send_single_request is missing") == 1
    assert done.stderr.count("BaseTool._to_args_and_kwargs is missing") == 1
    gaps = [set(not_recorded(trace)) for trace in Recording.read(out).traces]
    assert [{"model_calls", "tool_inputs"} <= each for each in gaps] == [True, True]


def test_no_trace_passes_if_calls_over_grpc_can_no_longer_be_noticed(tmp_path):
    app = """
        import sys

        import grpc._channel

        import lextrace

        del grpc._channel._UnaryStreamMultiCallable
        lextrace.instrument(out=sys.argv[1])
        with lextrace.consultation("질문") as consultation:
            consultation.answer("답변")
    """
    out = tmp_path / "spans.otlp.jsonl"
    done = run_bare(write_app(tmp_path, app), args=[out])
    assert done.stderr.count("_UnaryStreamMultiCallable.__call__ is missing") == 1
    [trace] = Recording.read(out).traces
    assert "model_calls" in not_recorded(trace)
