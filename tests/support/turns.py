"""Small consultations, for tests of what happens to traces once they are stored."""

import json

from lextrace_collectors.analysis.analyser import Analyst
from lextrace_collectors.ingest.intake import Intake
from tests.support.otlp import span, traces

MINUTE = 60 * 10**9
QUESTION = "임차인이 월세를 석 달째 내지 않습니다."
ANSWER = "계약을 해지할 수 있습니다."


def _messages(pairs):
    parts = [{"role": role, "parts": [{"type": "text", "content": text}]} for role, text in pairs]
    return json.dumps(parts, ensure_ascii=False)


def turn(trace, question=QUESTION, answer=ANSWER, *, history=(), at=None, **root):
    """An agent span and its model call. Unless `at` says otherwise, trace n starts at minute n."""
    start = trace * MINUTE if at is None else at
    times = {"start": start, "end": start + 2 * 10**9}
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.input.messages": _messages([*history, ("user", question)]),
        "gen_ai.output.messages": _messages([("assistant", answer)]),
    }
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "counsel", **root}
    return [
        span("invoke_agent counsel", trace, 1, **times, **agent),
        span("chat gpt-4o", trace, 2, 1, **times, **call),
    ]


def orphan(trace, id=9, parent=8):
    """A step of `turn(trace)` whose parent is missing."""
    return span("look up", trace, id, parent, start=trace * MINUTE + 10, end=trace * MINUTE + 20)


def ingest(store, *spans, service="agent"):
    Intake(store).accept(traces(*spans, service=service), complete=True)
    Analyst(store).drain()
