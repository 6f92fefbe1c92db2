"""A scripted loopback stand-in for OpenAI Chat Completions and Anthropic Messages."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypedDict

Json = dict[str, Any]

GPT = "gpt-4.1-mini"
CLAUDE = "claude-sonnet-4-6"
INPUT_TOKENS, OUTPUT_TOKENS = 42, 17

# The apps stay offline whatever the surrounding shell has switched on.
os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false")
os.environ.pop("LANGSMITH_GATEWAY", None)


@dataclass(frozen=True)
class Call:
    """A tool call. With `cut_after`, its argument JSON stops right after that text."""

    name: str
    args: Json
    cut_after: str = ""

    @property
    def arguments(self) -> str:
        text = json.dumps(self.args, ensure_ascii=False, separators=(",", ":"))
        return text[: text.index(self.cut_after) + len(self.cut_after)] if self.cut_after else text


@dataclass(frozen=True)
class Reply:
    """One scripted answer, served once, to the first request whose body contains `when`."""

    text: str = ""
    calls: Sequence[Call] = ()
    when: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    stop: str = ""  # overrides the finish reason
    hang_up: bool = False  # end the stream with no finish reason and no terminator
    lockstep: threading.Barrier | None = None  # streams sharing one advance together


@dataclass(frozen=True)
class Request:
    headers: dict[str, str]  # names in lower case
    body: Json


class Endpoint(TypedDict):
    base_url: str
    api_key: Any  # a str, which the LangChain models wrap in a SecretStr


def report(**facts: object) -> None:
    """Print an app's ground truth as one JSON line."""
    print(json.dumps(facts, ensure_ascii=False, sort_keys=True))


def _pieces(text: str) -> list[str]:
    return [text[i : i + 4] for i in range(0, len(text), 4)]


def _sse(data: Json) -> str:
    event = f"event: {data['type']}\n" if "type" in data else ""
    return f"{event}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _openai(reply: Reply, n: int, body: Json) -> Json | list[str]:
    head = {"id": f"chatcmpl-{n:04}", "created": 1767225600, "model": f"{body['model']}-2025-04-14"}
    finish = reply.stop or ("tool_calls" if reply.calls else "stop")
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }

    def tool_call(i: int, name: str, arguments: str) -> Json:
        function = {"name": name, "arguments": arguments}
        return {"id": f"call_{n:04}_{i}", "type": "function", "function": function}

    if not body.get("stream"):
        message: Json = {"role": "assistant", "content": reply.text or None}
        if reply.calls:
            message["tool_calls"] = [
                tool_call(i, c.name, c.arguments) for i, c in enumerate(reply.calls)
            ]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}

    head["object"] = "chat.completion.chunk"

    def chunk(delta: Json, reason: str | None = None) -> str:
        return _sse({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    events = [chunk({"role": "assistant", "content": ""})]
    events += [chunk({"content": piece}) for piece in _pieces(reply.text)]
    for i, call in enumerate(reply.calls):
        deltas = [tool_call(i, call.name, "")]
        deltas += [{"function": {"arguments": piece}} for piece in _pieces(call.arguments)]
        events += [chunk({"tool_calls": [{"index": i, **delta}]}) for delta in deltas]
    if reply.hang_up:
        return events
    events.append(chunk({}, finish))
    if body.get("stream_options", {}).get("include_usage"):
        events.append(_sse({**head, "choices": [], "usage": usage}))
    return [*events, "data: [DONE]\n\n"]


def _anthropic(reply: Reply, n: int, body: Json) -> Json | list[str]:
    head = {"id": f"msg_{n:04}", "type": "message", "role": "assistant", "model": body["model"]}
    stop = {
        "stop_reason": reply.stop or ("tool_use" if reply.calls else "end_turn"),
        "stop_sequence": None,
    }
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    texts: list[Json] = [{"type": "text", "text": reply.text}] if reply.text else []
    uses: list[Json] = [
        {"type": "tool_use", "id": f"toolu_{n:04}_{i}", "name": call.name, "input": call.args}
        for i, call in enumerate(reply.calls)
    ]
    if not body.get("stream"):
        return {**head, "content": texts + uses, **stop, "usage": usage}

    def block(start: Json, deltas: list[Json], index: int) -> Iterator[Json]:
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from (
            {"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas
        )
        yield {"type": "content_block_stop", "index": index}

    opening = {**head, "content": [], **dict.fromkeys(stop), "usage": {**usage, "output_tokens": 1}}
    events: list[Json] = [{"type": "message_start", "message": opening}, {"type": "ping"}]
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(reply.text)]
        events += block({"type": "text", "text": ""}, deltas, 0)
    for i, (use, call) in enumerate(zip(uses, reply.calls, strict=True), len(texts)):
        pieces = ["", *_pieces(call.arguments)] if call.args else [""]
        events += block(
            {**use, "input": {}},
            [{"type": "input_json_delta", "partial_json": p} for p in pieces],
            i,
        )
    if reply.hang_up:
        events.pop()
    else:
        events += [
            {"type": "message_delta", "delta": stop, "usage": usage},
            {"type": "message_stop"},
        ]
    return [_sse(event) for event in events]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Gateway

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request({name.lower(): value for name, value in self.headers.items()}, body)
        dialect = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic}.get(
            self.path.split("?")[0]
        )
        if dialect is None or (scripted := self.server.take(request)) is None:
            self.send_error(400, "No scripted reply")
            return
        n, reply = scripted
        self.send_response(200)
        self.send_header("x-request-id" if dialect is _openai else "request-id", f"req_{n:04}")
        if correlation_id := request.headers.get("x-correlation-id"):
            self.send_header("x-correlation-id", correlation_id)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        answer = dialect(reply, n, body)
        if isinstance(answer, list):
            self._send_stream(answer, reply.lockstep)
        else:
            self._send_json(answer)

    def _send_json(self, answer: Json) -> None:
        data = json.dumps(answer, ensure_ascii=False).encode()
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _send_stream(self, events: list[str], lockstep: threading.Barrier | None) -> None:
        self.send_header("content-type", "text/event-stream; charset=utf-8")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for data in map(str.encode, events):
            if lockstep:
                with suppress(threading.BrokenBarrierError):
                    lockstep.wait(10)
                time.sleep(0.03)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if lockstep:
            lockstep.abort()
        self.wfile.write(b"0\r\n\r\n")

    def handle(self) -> None:
        with suppress(ConnectionError):  # SDKs may hang up as soon as they see the last event
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Gateway(ThreadingHTTPServer):
    """Serves `replies` on a free loopback port and keeps the `requests` it received."""

    def __init__(self, *replies: Reply, api_key: str = "not-a-real-key") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        url = f"http://127.0.0.1:{self.server_port}"
        self.openai = Endpoint(base_url=f"{url}/v1", api_key=api_key)
        self.anthropic = Endpoint(base_url=url, api_key=api_key)
        self.requests: list[Request] = []
        self._script = dict(enumerate(replies, 1))
        self._lock = threading.Lock()

    def take(self, request: Request) -> tuple[int, Reply] | None:
        text = json.dumps(request.body, ensure_ascii=False)
        with self._lock:
            self.requests.append(request)
            n = next((n for n, reply in self._script.items() if reply.when in text), None)
            return None if n is None else (n, self._script.pop(n))

    def __enter__(self) -> Gateway:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.shutdown()
        self.server_close()
