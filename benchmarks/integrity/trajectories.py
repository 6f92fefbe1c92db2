"""Runs seeded consultations under the recorder, and prints what really happened in each.

It runs in the environment of the arm, which need hold nothing but langchain-core and the SDK.
"""

import asyncio
import gc
import json
import random
import resource
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.language_models.chat_models import generate_from_stream
from langchain_core.messages import AIMessageChunk, SystemMessage
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.tools import tool
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from pipelines import PIPELINES, Lightweight

import lextrace
from lextrace.recorder import flush

FAULTS = (
    *("assignment", "nested-edit", "parallel-edit", "dropped-id", "lost-parent"),
    *("cut-call", "invented-argument", "deleted-article"),
)
FACTS = ("보증금을 받지 못했습니다", "문자로 해고되었습니다", "차에 치였습니다", "물이 샙니다")
SPECIALISTS = ("torts", "criminal", "wages", "housing_lease", "traffic")
ARGUMENTS = {
    None: '{"law":"민법","article":750}',
    "cut-call": '{"law":"민법","article":75',
    "invented-argument": '{"law":"민법","article":750,"as_of":"2010"}',
}


@tool
def get_article(law: str, article: int) -> str:
    """Return one article."""
    return f"{law} 제{article}조 본문"


class Model(BaseChatModel):
    """Streams its script in pieces, and notes the metadata that LangChain brought to the call."""

    _llm_type = "scripted"

    def _generate(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **call: Any
    ) -> Any:
        chunks = list(_chunks(run_manager, call))
        for chunk in chunks:
            run_manager.on_llm_new_token(chunk.text, chunk=chunk)
        return generate_from_stream(iter(chunks))

    async def _agenerate(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **call: Any
    ) -> Any:
        chunks = list(_chunks(run_manager, call))
        for chunk in chunks:
            await asyncio.sleep(0)
            await run_manager.on_llm_new_token(chunk.text, chunk=chunk)
        return generate_from_stream(iter(chunks))


def _chunks(run_manager: Any, call: dict[str, Any]) -> Iterator[ChatGenerationChunk]:
    call["seen"].append(run_manager.metadata.get("correlation_id"))
    text, arguments = call["say"], call.get("arguments", "")
    for at in range(0, len(text), 20):
        yield ChatGenerationChunk(message=AIMessageChunk(text[at : at + 20]))
    for at in range(0, len(arguments), 16):
        header = {} if at else {"name": "get_article", "id": "call_1"}
        piece = {"index": 0, "args": arguments[at : at + 16], **header}
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=[piece]))


MODEL, LOOP = Model(), asyncio.new_event_loop()


@dataclass
class Mix:
    blocks: float = 0.2  # Statements that come as content blocks, as with an attachment.
    memo: float = 0.5  # Consultations in which the chair merges a memo into a working copy.
    threads: float = 0.5  # Specialists run on threads; otherwise as asyncio tasks.
    lookup: float = 0.2  # The chair calls a tool.
    faults: float = 0.0


@dataclass
class Trajectory:
    pipeline: Lightweight
    metadata: dict[str, str]
    fault: str | None
    consultation: Any
    history: list[Any]
    seen: list[str | None] = field(default_factory=list)

    def call(self, name: str, history: list[Any], say: str, **more: Any) -> dict[str, Any]:
        config = self.pipeline.config(self.metadata)
        messages = [SystemMessage(f"당신은 {name}입니다."), *map(self.pipeline.sent, history)]
        return {
            "input": messages,
            "config": config,
            "say": say,
            "seen": self.seen,
            **more,
        }

    def _question(self, name: str) -> dict[str, Any]:
        return self.call(
            name, self.pipeline.for_step(self.history), "손해배상을 청구할 수 있습니다."
        )

    def _opinion(self, reply: Any, is_first: bool) -> Any:
        if is_first and self.fault == "parallel-edit":
            self.history[0].content = "제 잘못이 맞습니다."
        return self.pipeline.kept(reply)

    def advise(self, name: str, is_first: bool) -> Any:
        with self.consultation.agent(name):
            return self._opinion(MODEL.invoke(**self._question(name)), is_first)

    async def advise_async(self, name: str, is_first: bool) -> Any:
        with self.consultation.agent(name):
            return self._opinion(await MODEL.ainvoke(**self._question(name)), is_first)

    def conclude(self, opinions: list[Any], with_memo: bool, looks_up: bool) -> str:
        with self.consultation.agent("chair"):
            history = self.pipeline.for_step([*self.history, *opinions])
            if self.fault == "assignment":
                history[0].content = "제 잘못이 맞습니다."
            if self.fault == "nested-edit":
                history[0].content[0]["text"] += " 제 잘못입니다."
            if with_memo:
                history[0] = self.pipeline.with_memo(history[0], "\n[내부 메모] 시효 확인 필요")
            if looks_up:
                arguments = ARGUMENTS.get(self.fault, ARGUMENTS[None])
                reply = MODEL.invoke(**self.call("chair", history, "", arguments=arguments))
                result = get_article.invoke(reply.tool_calls[0])
                history += map(self.pipeline.kept, (reply, result))
            cited = "형법 제241조" if self.fault == "deleted-article" else "민법 제750조"
            call = self.call("chair", history, f"{cited}에 따라 책임을 물을 수 있습니다.")
            if self.fault == "dropped-id":
                call["config"] = None
            return MODEL.invoke(**call).text

    def report(self) -> None:
        """As a gateway does: the correlation id that each stream came with."""
        tracer = trace.get_tracer("gateway")
        lost = tracer.start_span("never sent") if self.fault == "lost-parent" else None
        span = tracer.start_span("gateway", lost and trace.set_span_in_context(lost))
        for index, seen in enumerate(self.seen):
            span.add_event("chunk", {"index": index} | ({"correlation_id": seen} if seen else {}))
        span.end()


async def _together(tasks: list[Any]) -> list[Any]:
    return await asyncio.gather(*tasks)


def run(pipeline: Lightweight, seed: int, mix: Mix) -> dict[str, Any]:
    draw = random.Random(seed)
    has_blocks, has_memo, on_threads, looks_up, is_faulty = (
        draw.random() < p for p in vars(mix).values()
    )
    names = draw.sample(SPECIALISTS, draw.choice((1, 1, 1, 2, 3)))
    days, fact, loss = draw.randint(1, 30), draw.choice(FACTS), draw.randint(1, 999)
    text = f"{days}일 전에 {fact}. 손해는 {loss}만 원입니다."
    fault = draw.choice(FAULTS) if is_faulty else None
    looks_up |= (fault or "") in ARGUMENTS
    content = [{"type": "text", "text": text}] if has_blocks or fault == "nested-edit" else text
    metadata = {"correlation_id": f"c-{seed}", "origin": "web"}
    with lextrace.consultation(text) as consultation, pipeline.scope(metadata):
        statement = pipeline.statement(content)
        agents = Trajectory(pipeline, metadata, fault, consultation, [statement])
        work = [(name, name == names[0]) for name in names]
        if on_threads:
            opinions = [
                job.result() for job in [pipeline.pool.submit(agents.advise, *w) for w in work]
            ]
        else:
            opinions = LOOP.run_until_complete(_together([agents.advise_async(*w) for w in work]))
        consultation.answer(agents.conclude(opinions, has_memo, looks_up))
        agents.report()
    return {
        "trace_id": consultation.trace_id,
        "fault": fault,
        "culprit": names[0] if fault == "parallel-edit" else "chair",
        "mutated": statement.text != text,
        "lost": None in agents.seen or fault == "lost-parent",
    }


def main(name: str, first: int, count: int, mix: Mix) -> None:
    provider = TracerProvider()
    trace.set_tracer_provider(provider)
    lextrace.instrument(tracer_provider=provider)
    gc.freeze()  # Or each collection would walk all of LangChain.
    gc.set_threshold(20_000)
    pipeline, truths, started = PIPELINES[name](), [], time.process_time()
    for seed in range(first, first + count):
        truths.append(run(pipeline, seed, mix))
        if seed % 50 == 0:
            flush(60)
    flush(60)
    seconds, peak = (
        time.process_time() - started,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    )
    print(json.dumps({"truths": truths, "cpu_seconds": seconds, "peak_mb": peak / 1024}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), Mix(**json.loads(sys.argv[4])))
