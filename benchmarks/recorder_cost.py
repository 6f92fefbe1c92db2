"""What recording costs a streaming LangGraph agent, as ratios of CPU time within one run.

    python benchmarks/recorder_cost.py [EARLIER_SDK]

Exits with 1 if the recorder costs more than OpenInference's instrumentor. Given the sdk/ folder of
an earlier version, it compares with that version's recorder instead.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice, permutations
from operator import truediv
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.llm import Call, Reply, ScriptedModel

HISTORIES = (2, 20, 200)
ROUNDS = 24
WORDS = "임대인이 보증금 5천만 원을 돌려주지 않습니다. " * 8


def get_article(law: str, article: int) -> str:
    """Return one article."""
    return WORDS


def attach(mode, out):
    """Each writes its spans to a file from a thread of its own. Returns how to flush them."""
    if mode in ("recorder", "earlier"):
        from lextrace import recorder

        recorder.instrument(out=out)
        return recorder.flush
    if mode == "bare":
        return lambda: None
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk.trace import SpanLimits, TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

    class ToFile(SpanExporter):
        def export(self, spans):
            with Path(out).open("ab") as file:
                file.write(encode_spans(spans).SerializeToString())
            return SpanExportResult.SUCCESS

    # At the default limit it would drop most of a long history, which the recorder keeps.
    provider = TracerProvider(span_limits=SpanLimits(max_span_attributes=10_000))
    provider.add_span_processor(BatchSpanProcessor(ToFile()))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    return provider.force_flush


def agent_process(mode, url, out):
    """For each history length that it is told, one consultation, and the CPU time it took."""
    flush = attach(mode, out)
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="gpt", base_url=url, api_key="scripted", stream_usage=True)
    agent = create_agent(model, [get_article])
    for line in sys.stdin:
        history = [(("user", "assistant")[n % 2], f"{n}. {WORDS}") for n in range(int(line))]
        started = time.process_time()
        for _ in agent.stream({"messages": [*history, ("user", "질문")]}, stream_mode="messages"):
            pass
        flush()
        print(time.process_time() - started, flush=True)


def main(earlier=None):
    modes = ("bare", "recorder", "earlier" if earlier else "openinference")
    lookup = Reply(calls=[Call("get_article", {"law": "민법", "article": 750})], repeat=True)
    answer = Reply(WORDS * 2, when="tool_call_id", repeat=True)
    seconds = {(mode, length): [] for mode in modes for length in HISTORIES}
    with ScriptedModel(answer, lookup) as llm, tempfile.TemporaryDirectory() as folder:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        agents = {
            mode: subprocess.Popen(
                [sys.executable, __file__, mode, f"{llm.url}/v1", Path(folder, mode)],
                env=os.environ | ({"PYTHONPATH": earlier} if mode == "earlier" else {}),
                **pipes,
            )
            for mode in modes
        }
        # In turns, so that a busy machine weighs on each alike. The first round warms up.
        for order in islice(cycle(permutations(agents.items())), ROUNDS + 1):
            for length in HISTORIES:
                for mode, agent in order:
                    print(length, file=agent.stdin)
                    seconds[mode, length].append(float(agent.stdout.readline()))
        for agent in agents.values():
            agent.communicate()
    rows = {}
    for length in HISTORIES:
        bare = seconds["bare", length][1:]
        ratios = {mode: median(map(truediv, seconds[mode, length][1:], bare)) for mode in modes[1:]}
        rows[length] = {"bare_ms": round(median(bare) * 1000)} | {
            k: round(v, 2) for k, v in ratios.items()
        }
    print(json.dumps(rows, indent=1))
    return any(row["recorder"] > row[modes[-1]] for row in rows.values())


if __name__ == "__main__":
    sys.exit(agent_process(*sys.argv[1:]) if sys.argv[2:] else main(*sys.argv[1:]))
