"""Records every story anew, one file each. `make samples` runs it."""

import asyncio
import gzip
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import lextrace
from lextrace.recorder import flush
from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.otlp.protocol import all_records, request_of
from lextrace_collectors.ingest.otlp.to_json import to_json
from lextrace_collectors.model.span import Segment
from sample_traces.reference import record_service
from sample_traces.reference.scripted import ISSUES, QUESTIONS, scripted_model
from sample_traces.reference.stories import STORIES, Story
from sample_traces.reference.system import SAMPLES, System, started, tracer_provider

Windows = dict[int, tuple[int, int]]  # When each story was told, by its number.


def record(folder: Path, pace: float) -> None:
    """Instrumentation lasts as long as its process, so each kind gets a fresh one."""
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as processes:
        parts = list(processes.map(_recorded, (False, True), (pace, pace)))
        for old in folder.glob("*.otlp.jsonl.gz"):
            old.unlink()
        processes.submit(record_service.record, folder, pace).result()
    for part in parts:
        for number, segments in part.items():
            lines = b"".join(to_json(segment) + b"\n" for segment in segments)
            path = folder / f"{number + 1:02}-{STORIES[number].name}.otlp.jsonl.gz"
            path.write_bytes(gzip.compress(lines, mtime=0))


def _recorded(stock: bool, pace: float) -> dict[int, list[Segment]]:
    provider, kept = tracer_provider("legal-assistant"), InMemorySpanExporter()
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "spans.otlp.jsonl")
        os.environ["LEXTRACE_OUT"] = str(out)  # The MCP server writes there too.
        if stock:
            from openinference.instrumentation.langchain import LangChainInstrumentor

            provider.add_span_processor(SimpleSpanProcessor(kept))
            LangChainInstrumentor().instrument(tracer_provider=provider)  # type: ignore[no-untyped-call]
        else:
            lextrace.instrument(tracer_provider=provider)
        windows = asyncio.run(_tell_all(stock, pace))
        flush()
        with out.open("rb") as file:
            requests = list(otlp.read_file(file))
    if stock:
        spans = [span for span in kept.get_finished_spans() if not _is_lost(span, windows)]
        requests.append(encode_spans(spans))
    stories: dict[int, list[Segment]] = {number: [] for number in windows}
    for segment in (s for request in requests for s in otlp.split(request).segments):
        began = next(all_records(request_of(segment))).start_time_unix_nano
        for number, (start, end) in windows.items():
            if start <= began <= end:
                stories[number].append(segment)
    return stories


def _is_lost(span: Any, windows: Windows) -> bool:
    return any(
        STORIES[number].loses_a_span
        and start <= span.start_time <= end
        and span.name == ISSUES[QUESTIONS[STORIES[number].questions[0]]["issues"][0]]["field"]
        for number, (start, end) in windows.items()
    )


async def _tell_all(stock: bool, pace: float) -> Windows:
    windows = {}
    with scripted_model(pace) as upstream:
        for guards in (False,) if stock else (False, True):
            async with started(upstream, guards=guards) as system:
                await _tell(system, -1, Story(("dismissal",), stock=stock))  # Warms everything up.
                for number, story in enumerate(STORIES):
                    if (story.stock, story.guards) == (stock, guards):
                        start = time.time_ns()
                        await _tell(system, number, story)
                        windows[number] = start, time.time_ns()
    return windows


async def _tell(system: System, number: int, story: Story) -> None:
    user, conversation = f"client-{101 + number * 7 % 23}", f"chat-{number + 1:03}"
    history: list[tuple[str, str]] = []
    for name in story.questions:
        question = QUESTIONS[name]["text"]
        fault = story.fault if name == story.questions[-1] else None
        if story.stock:
            labels = {"user.id": user, "session.id": conversation}
            with trace.get_tracer("web").start_as_current_span("POST /consult", attributes=labels):
                answer = await system.answer(question, history, fault)
        else:
            matter = f"M-{2601 + number}"
            answer = await system.consult(
                question, history, fault, user=user, matter=matter, conversation=conversation
            )
        history.append((question, answer))


if __name__ == "__main__":
    # A folder to write to, and the model's pause between chunks.
    record(
        Path(sys.argv[1]) if sys.argv[1:] else SAMPLES, float(sys.argv[2]) if sys.argv[2:] else 0.02
    )
