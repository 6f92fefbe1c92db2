"""The benchmarks' load: seeded OpenInference traces of a Korean legal agent, ten spans each.

An agent looks up two articles, retrieves two passages and answers in three model calls. The facts
are invented. Four traces share a conversation, and all begin within the week before `now`.
"""

import hashlib
import json
import random
import secrets
from datetime import UTC, datetime
from functools import cache
from itertools import count, islice
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from lextrace.legal.korea._library.statute_file import read_law
from lextrace.legal.korea._marks import is_deleted, numbered

STATUTES = Path(__file__).parents[1] / "sample_traces" / "statutes"
REQUEST_SPANS = 512  # The OpenTelemetry SDK's default batch.
FAULTY = 0.04  # The share of a large store's traces.
WEEK_MS = 7 * 86_400_000
ARTICLES = {
    f"{law.name} {numbered(number, '조')}": article.body.partition("\n")[0][:70]
    for path in sorted(STATUTES.glob("kr/*/*.md"))
    for law in [read_law(path.read_text(encoding="utf-8"), path.name)]
    for number, article in law.articles.items()
    if not is_deleted(article)
}
DELETED = "형법 제241조"
WHO = [
    "의뢰인",
    "집주인",
    "세입자",
    "사업주",
    "퇴직 직원",
    "채권자",
    "연대보증인",
    "운전자",
    "보험사",
]
WHERE = ["마포", "성남", "창원", "전주", "강릉", "천안", "포항", "김해", "원주", "목포", "안산"]
WHAT = ["빌라 전세금", "점포 권리금", "밀린 임금", "퇴직금", "대여 원금", "치료비", "누수 공사비"]
DID = [
    "이체했습니다",
    "받지 못했습니다",
    "독촉했습니다",
    "나누어 갚겠다고 했습니다",
    "깎아 달라고 했습니다",
]
INSTRUCTIONS = "법률 상담을 돕습니다. 조회한 조문만 근거로 들고, 모르는 것은 모른다고 답합니다."
SCHEMA = {"type": "object", "properties": {"article": {"type": "string"}}, "required": ["article"]}


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def story(rng, sentences):
    return " ".join(
        f"{rng.choice(WHO)} 측은 {rng.randint(2016, 2025)}년 {rng.randint(1, 12)}월 "
        f"{rng.randint(1, 28)}일 {rng.choice(WHERE)}에서 {rng.choice(WHAT)} "
        f"{rng.randint(30, 9900):,}만 원을 {rng.choice(DID)}."
        for _ in range(sentences)
    )


def put(attributes, values):
    for key, value in values.items():
        kind = {str: "string_value", int: "int_value", float: "double_value"}[type(value)]
        attributes.add(key=key, value={kind: value})


def exchange(given, returned):
    values = {"input.value": given, "output.value": returned}
    return values | {
        key.replace("value", "mime_type"): "application/json" if text[0] == "{" else "text/plain"
        for key, text in values.items()
    }


def model_call(history, reply):
    prompt = dumps({"messages": [[m["role"], m.get("content", "")] for m in history]})
    said = reply.get("content") or reply["tool_calls.0.tool_call.function.arguments"]
    values = exchange(prompt, said) | {"llm.provider": "openai", "llm.model_name": "gpt-4o"}
    values |= {"llm.token_count.prompt": len(prompt), "llm.token_count.completion": len(said)}
    values["llm.token_count.total"] = len(prompt) + len(said)
    for side, messages in (("input", history), ("output", [reply])):
        for at, message in enumerate(messages):
            values |= {f"llm.{side}_messages.{at}.message.{k}": v for k, v in message.items()}
    return values


class Run:
    """The spans of one trace, in the order in which they end."""

    def __init__(self, rng, start_ns, shared):
        self.rng, self.clock, self.shared = rng, start_ns, shared
        self.id, self.spans = rng.randbytes(16), []

    def add(self, name, kind, parent, most_ms, values, own=None):
        inner = [span for span in self.spans if span.parent_span_id == own]
        start = inner[0].start_time_unix_nano if inner else self.clock
        self.clock += self.rng.randint(most_ms // 2, most_ms) * 10**6
        span = Span(trace_id=self.id, span_id=own or self.rng.randbytes(8), parent_span_id=parent)
        span.name, span.kind, span.status.code = name, 1, 1
        span.start_time_unix_nano, span.end_time_unix_nano = start, self.clock
        put(span.attributes, {"openinference.span.kind": kind, **self.shared, **values})
        self.spans.append(span)

    def look_up(self, tool, parent, cited, history, invalid=False):
        arguments = dumps({"article": 750 if invalid else cited})
        call = {"id": f"call_{self.rng.getrandbits(48):x}", "function.name": tool}
        call["function.arguments"] = arguments
        reply = {"role": "assistant"} | {f"tool_calls.0.tool_call.{k}": v for k, v in call.items()}
        offered = {"llm.tools.0.tool.json_schema": dumps({"name": tool, "parameters": SCHEMA})}
        call_values = model_call(history, reply) | (offered if invalid else {})
        self.add("ChatOpenAI", "LLM", parent, 2000, call_values)
        result = f"{cited}: {ARTICLES[cited]} 비슷한 사안: {story(self.rng, 3)}"
        self.add(tool, "TOOL", parent, 300, exchange(arguments, result) | {"tool.name": tool})
        history += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]


def consultation(rng, start_ns, shared, fault=None):
    run, (first, second) = Run(rng, start_ns, shared), rng.sample(list(ARTICLES), 2)
    root, triage, research, writing = (rng.randbytes(8) for _ in range(4))
    question = f"{story(rng, 4)} 어떻게 대응해야 하나요?"
    cited = DELETED if fault == "citation" else second
    answer = f"{story(rng, 3)} 그러므로 {first}와 {cited}를 근거로 청구하실 수 있습니다."
    history = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]
    passages = {"input.value": question}
    for at, name in enumerate((first, second)):
        found = {"id": name, "content": f"{name}: {ARTICLES[name]} {story(rng, 2)}"}
        found["score"] = round(rng.random(), 3)
        passages |= {f"retrieval.documents.{at}.document.{k}": v for k, v in found.items()}

    run.look_up("read_article", triage, first, history, invalid=fault == "tool_call")
    run.add("triage", "CHAIN", root, 10, exchange(question, first), triage)
    lost = rng.randbytes(8) if fault == "metadata_loss" else research
    run.add("passages", "RETRIEVER", lost, 300, passages)
    run.look_up("read_commentary", research, second, history)
    run.add("research", "CHAIN", root, 10, exchange(question, f"{first}, {second}"), research)
    if fault == "mutation":
        history[1] = {"role": "user", "content": question.replace("만 원", "억 원", 1)}
    reply = {"role": "assistant", "content": answer}
    run.add("ChatOpenAI", "LLM", writing, 4000, model_call(history, reply))
    run.add("writing", "CHAIN", root, 10, exchange(question, answer), writing)
    whose = {"user.id": f"client-{rng.randrange(40)}", "matter_id": f"M-{rng.randrange(2000)}"}
    run.add("counsel", "AGENT", b"", 10, exchange(question, answer) | whose, root)
    return run.spans


def request_of(spans):
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add()
    put(group.resource.attributes, {"service.name": "counsel"})
    group.scope_spans.add(spans=spans).scope.name = "load"
    return request


def generate(spans, seed, now, faulty=0.0):
    """Export requests with so many spans in all. A share of the traces may be `faulty`."""
    rng, now_ns = random.Random(seed), int(now.timestamp()) * 10**9

    def each_span():
        for number in count():
            kinds = ["mutation", "metadata_loss", "tool_call", "citation"]
            fault = rng.choice(kinds) if rng.random() < faulty else None
            start_ns = now_ns - rng.randint(60_000, WEEK_MS) * 10**6
            yield from consultation(rng, start_ns, {"session.id": f"{seed}-{number // 4}"}, fault)

    remaining = islice(each_span(), spans)
    while batch := list(islice(remaining, REQUEST_SPANS)):
        yield request_of(batch)


def renewed(body, lap):
    """The same request as other traces and conversations, which is quicker than making one."""
    request = ExportTraceServiceRequest.FromString(body)
    for span in request.resource_spans[0].scope_spans[0].spans:
        span.trace_id = hashlib.blake2b(span.trace_id + lap.encode(), digest_size=16).digest()
        span.attributes[1].value.string_value += f"-{lap}"
    return request


@cache
def pool(spans):
    requests = generate(spans, 1, datetime.now(UTC), FAULTY)
    return [request.SerializeToString() for request in requests]


def new_spans(pooled):
    """Requests without end, each of traces that no store has."""
    while True:
        lap = secrets.token_hex(3)
        yield from (renewed(body, lap).SerializeToString() for body in pool(pooled))
