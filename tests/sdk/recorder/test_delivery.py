"""What is recorded arrives: under gunicorn, at SIGTERM, after an outage, beside other tracers."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from lextrace.recorder._export.failures import Refused, Unreachable
from lextrace.recorder._export.otlp_http import HttpCollector
from lextrace.recorder._export.targets import Target
from lextrace_collectors.store import Store
from tests.support.cli import lextrace
from tests.support.llm import Reply, ScriptedModel
from tests.support.recording import STRICT, Recording, record, write_app
from tests.support.server import PATIENCE, Server, free_ports, is_listening, wait_until

CONSULT = """
import sys, lextrace
for question in sys.argv[1:]:
    with lextrace.consultation(question) as consultation:
        consultation.answer("답")
    lextrace.recorder.flush(2)
"""
BESIDE = """
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, sampling
from tests.support.llm import Call, Reply, ScriptedModel

def get_article(law: str) -> str:
    "Return one article."
    return "본문"

provider = TracerProvider(sampler=sampling.{sampler})
trace.set_tracer_provider(provider)
LangChainInstrumentor().instrument(tracer_provider=provider)
call = Call("get_article", {{"law": "민법", "as_of": "2010"}})
with ScriptedModel(Reply(calls=[call]), Reply("답")) as llm:
    agent = create_agent(ChatOpenAI(model="gpt", streaming=True, **llm.openai), [get_article])
    agent.invoke({{"messages": [("user", "질문")]}})
"""


def test_preloaded_gunicorn_records_every_request_and_one_whose_client_left(tmp_path):
    out, (port,) = tmp_path / "spans.jsonl", free_ports(1)
    questions = [f"q{number}." for number in range(12)]
    replies = [Reply(f"a-{q}", when=q) for q in questions] + [Reply("x" * 2000, when="slow")]
    flags = [
        "--preload",
        "-w",
        "2",
        "--threads",
        "3",
        "-b",
        f"127.0.0.1:{port}",
        "--no-control-socket",
    ]
    with ScriptedModel(*replies) as llm, ThreadPoolExecutor(6) as pool:
        env = os.environ | STRICT | {"MODEL_URL": f"{llm.url}/v1", "LEXTRACE_OUT": str(out)}
        app = "tests.sdk.recorder.apps.service:app"
        with subprocess.Popen([sys.executable, "-m", "gunicorn", *flags, app], env=env) as server:
            try:
                wait_until(lambda: is_listening(port), "gunicorn")
                with httpx.Client(
                    base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False
                ) as web:
                    told = list(pool.map(lambda question: web.get(f"/?{question}").text, questions))
                    with web.stream("GET", "/?slow") as leaving:
                        next(leaving.iter_bytes())
            finally:
                server.terminate()
    recording = Recording.read(out)
    answers = {trace.question: trace.answer for trace in recording.traces}
    assert 0 < len(answers.pop("slow")) < 2000
    assert answers == dict(zip(questions, told, strict=True)) == {q: f"a-{q}" for q in questions}
    assert [trace.llm_calls for trace in recording.traces] == [1] * 13
    assert recording.alarms == []


def test_sigterm_sends_the_open_consultation_and_still_ends_the_program(tmp_path):
    source = """
    import os, signal, time, lextrace
    with lextrace.consultation("질문"):
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    """
    recording = record(write_app(tmp_path, source), tmp_path, status=-signal.SIGTERM)
    assert [step.outcome for step in recording.trace.steps] == ["cancelled"]


def test_a_cancelled_retriever_is_written_while_the_program_runs_on(tmp_path):
    source = """
    import asyncio, os, signal, lextrace.recorder
    from langchain_core.retrievers import BaseRetriever

    class Slow(BaseRetriever):
        def _get_relevant_documents(self, query): ...
        async def _aget_relevant_documents(self, query):
            asyncio.current_task().cancel()
            await asyncio.sleep(60)

    try:
        asyncio.run(Slow().ainvoke("임대차"))
    finally:
        lextrace.recorder.flush(60)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    recording = record(write_app(tmp_path, source), tmp_path, status=-signal.SIGKILL)
    assert [(s.kind, s.outcome) for s in recording.trace.steps] == [("retriever", "cancelled")]


def test_output_and_exit_status_pass_through(tmp_path):
    recording = record(
        write_app(tmp_path, "print('안녕'); raise SystemExit(7)"), tmp_path, status=7
    )
    assert (recording.stdout, recording.stderr) == ("안녕\n", "")


def test_the_spool_rides_out_an_outage_and_a_full_one_says_what_was_lost(tmp_path):
    app, spool = write_app(tmp_path, CONSULT), tmp_path / "spool"
    server = Server(tmp_path / "store.db", grpc=False)

    def run(*questions, **env):
        flags = ["--endpoint", server.url, "--spool", spool]
        return lextrace("run", *flags, "--", sys.executable, app, *questions, env=env).stderr

    assert run("하나", "둘") == ""
    assert "lost 1 spans" in run("넘침", LEXTRACE_SPOOL_BYTES="10")
    with server, Store(str(server.db)) as store:
        run("셋")
        server.settle()
        assert {summary.question for summary in store.traces.find()} == {"하나", "둘", "셋"}
    assert list(spool.iterdir()) == []


def test_an_agent_with_no_key_or_a_wrong_one_prints_the_collectors_explanation(tmp_path):
    app, db = write_app(tmp_path, CONSULT), tmp_path / "store.db"
    reading = lextrace("keys", "create", "reports", "--scope", "read", "--db", db).stdout.strip()
    with Server(db, grpc=False) as server:
        for headers, cause in (
            ("", "HTTP 401: send an API key in the header `Authorization: Bearer KEY`"),
            (
                f"authorization=Bearer {reading}",
                "HTTP 403: this needs a key for ingest, not for read",
            ),
        ):
            command = ["run", "--endpoint", server.url, "--", sys.executable, app, "질문"]
            printed = lextrace(*command, env={"OTEL_EXPORTER_OTLP_HEADERS": headers}).stderr
            assert f"lextrace is dropping spans for {server.url}: {cause}\n" in printed


@pytest.mark.parametrize(
    ("status", "body", "failure", "cause"),
    [
        (401, rb'{"message": "no\r\n such\u001b key\ud800"}', Refused, "HTTP 401: no such key"),
        (400, b'{"message": "%s"}' % (b"x" * 900), Refused, f"HTTP 400: {'x' * 197}..."),
        (503, b'{"code": 14, "message": "busy"}', Unreachable, "HTTP 503: busy"),
        (502, b"<html>Bad Gateway</html>", Unreachable, "HTTP 502"),
        (403, b'{"message": 7}', Refused, "HTTP 403"),
        (403, b"[]", Refused, "HTTP 403"),
        (403, b"[" * 5000, Refused, "HTTP 403"),
        (403, b"\x08\x07\xff", Refused, "HTTP 403"),
        (401, None, Refused, "HTTP 401"),
    ],
    ids=range(9),
)
def test_an_explanation_is_one_short_line_and_never_decides_a_retry(status, body, failure, cause):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response_only(status)
            if body is None:  # Promises a body and hangs up.
                self.send_header("transfer-encoding", "chunked")
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server, ThreadPoolExecutor(1) as pool:
        pool.submit(server.handle_request)
        with pytest.raises(failure) as raised:
            HttpCollector(Target(f"http://127.0.0.1:{server.server_port}/v1/traces")).send(b"{}")
    assert str(raised.value) == cause


@pytest.mark.parametrize("sampler", ["ALWAYS_ON", "ALWAYS_OFF"])
def test_beside_another_instrumentor_nothing_counts_twice_whatever_its_sampler(tmp_path, sampler):
    recording = record(write_app(tmp_path, BESIDE.format(sampler=sampler)), tmp_path)
    trace = recording.trace
    assert (trace.llm_calls, trace.tool_calls, trace.question, trace.answer) == (2, 1, "질문", "답")
    assert recording.summary == [("tool_ran_on_invalid_input", "get_article")]


def test_the_collector_takes_every_standard_protocol(tmp_path):
    app = write_app(tmp_path, CONSULT)
    with Server(tmp_path / "store.db") as server, Store(str(server.db)) as store:
        ways = {"grpc": f"127.0.0.1:{server.grpc_port}", "http/protobuf": server.url}
        for protocol, endpoint in ways.items():
            standard = {"PROTOCOL": protocol, "ENDPOINT": endpoint, "COMPRESSION": "deflate"}
            env = {f"OTEL_EXPORTER_OTLP_{name}": value for name, value in standard.items()}
            assert lextrace("run", "--", sys.executable, app, protocol, env=env).stderr == ""
        server.settle()
        assert {summary.question for summary in store.traces.find()} == set(ways)
