"""A stand-in for a model: it plays each agent's part in the consultations of `scripts.toml`."""

import json
import random
import secrets
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lextrace.tools._problems import OPENING
from sample_traces.reference.damage import call_deltas
from sample_traces.reference.fields import FIELDS
from sample_traces.reference.gateway import Upstream
from sample_traces.reference.graph import CHAIR, SPECIALIST
from sample_traces.reference.loopback import Chunk, streaming

# It answers under the names of real models, so that the demo can show their list prices.
MODEL, ROLE_MODELS = "gpt-5-mini", {"router": "gpt-5-nano", "chair": "gpt-5"}
NO_SCRIPT = "이 질문에 대한 대본이 없습니다. 실제 모델을 연결하려면 --base-url을 지정하십시오."
SCRIPTS = tomllib.loads(Path(__file__).with_name("scripts.toml").read_text(encoding="utf-8"))
QUESTIONS: dict[str, dict[str, Any]] = SCRIPTS["questions"]
ISSUES: dict[str, dict[str, Any]] = SCRIPTS["issues"]

Reply = tuple[str, list[tuple[str, dict[str, Any]]]]  # Text, and tools with their arguments.
Script = Callable[[list[dict[str, Any]]], Reply]


@contextmanager
def scripted_model(pace: float = 0.0, script: Script | None = None) -> Iterator[Upstream]:
    """`pace` is the usual pause between chunks, in seconds."""
    with streaming(partial(_stream, pace, script or _reply)) as url:
        yield Upstream(url, MODEL, role_models=ROLE_MODELS)


def _stream(
    pace: float, script: Script, _: Mapping[str, str], body: dict[str, Any]
) -> Iterator[Chunk]:
    text, calls = script(body["messages"])
    deltas = [{"role": "assistant", "content": text[at : at + 8]} for at in range(0, len(text), 8)]
    for slot, (name, arguments) in enumerate(calls):
        written = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
        deltas += call_deltas(slot, f"call_{secrets.token_hex(4)}", name, written)
    head = {
        "id": f"chatcmpl-{secrets.token_hex(6)}",
        "model": body["model"],
        "created": int(time.time()),
    }
    time.sleep(pace * random.uniform(8, 25))
    for delta in deltas:
        time.sleep(pace * random.uniform(0.4, 1.6))
        yield {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    finish = "tool_calls" if calls else "stop"
    yield {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}
    sent, written_tokens = (
        len(json.dumps(body["messages"], ensure_ascii=False)) // 2,
        len(deltas) * 4,
    )
    usage = {"prompt_tokens": sent, "completion_tokens": written_tokens}
    yield {**head, "choices": [], "usage": {**usage, "total_tokens": sent + written_tokens}}


def _reply(messages: list[dict[str, Any]]) -> Reply:
    prompt = messages[0]["content"]
    asked = next(m["content"] for m in reversed(messages) if m["role"] == "user")
    script = next((each for each in QUESTIONS.values() if asked.startswith(each["text"])), None)
    if script is None:
        return NO_SCRIPT, []
    issues = [ISSUES[name] for name in script["issues"]]
    if prompt.startswith(CHAIR.format("")):
        return "\n\n".join([script["lead"], *(issue["opinion"] for issue in issues)]), []
    own = next((i for i in issues if prompt == SPECIALIST.format(FIELDS[i["field"]])), None)
    if own is None:
        return ", ".join(issue["field"] for issue in issues), []
    last = messages[-1]
    if last["role"] == "tool" and not _was_refused(messages):
        return own["opinion"], []
    return "", [
        ("find_case" if "number" in wanted else "get_article", wanted) for wanted in own["reads"]
    ]


def _was_refused(messages: list[dict[str, Any]]) -> bool:
    since = max(at for at, message in enumerate(messages) if message["role"] == "assistant")
    return any(message["content"].startswith(OPENING) for message in messages[since + 1 :])
