"""A scripted model and a stand-in for law.go.kr on a free loopback port, and ways to serve and call
an app.
"""

import contextlib
import json
import secrets
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

HOST = "127.0.0.1"
MODEL_KEY = "model-key-5d1c9e7a42"
LAW_KEY = "law-key-83b6f0c2"
CIVIL_ACT = "284415"
ARTICLES = {
    390: (
        "채무불이행과 손해배상",
        "채무자가 채무의 내용에 좇은 이행을 하지 아니한 때에는 채권자는 손해배상을 청구할 수 있다. "
        "그러나 채무자의 고의나 과실없이 이행할 수 없게 된 때에는 그러하지 아니하다.",
    ),
    750: (
        "불법행위의 내용",
        "고의 또는 과실로 인한 위법행위로 타인에게 손해를 가한 자는 그 손해를 배상할 책임이 있다.",
    ),
}

Json = dict[str, Any]


@dataclass(frozen=True)
class Prompt:
    """What the model was sent, whatever the protocol."""

    system: str
    user: list[str]
    tools: list[str]
    results: list[str]


@dataclass(frozen=True)
class Reply:
    """Text, or the arguments of a call if `tool` is set. A `cut` one ends at the token limit."""

    text: str
    tool: str | None = None
    cut: bool = False


def article_text(number: int) -> str:
    title, body = ARTICLES[number]
    return f"제{number}조({title}) {body}"


def pieces(text: str) -> list[str]:
    return [text[start : start + 8] for start in range(0, len(text), 8)]


def openai_prompt(request: Json) -> Prompt:
    def said(*roles: str) -> list[str]:
        contents = [m["content"] for m in request["messages"] if m["role"] in roles]
        return [c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents]

    tools = [tool["function"]["name"] for tool in request.get("tools") or []]
    return Prompt("\n".join(said("system", "developer")), said("user"), tools, said("tool"))


def openai_reply(request: Json, reply: Reply) -> Json | list[Json | str]:
    head = {
        "id": f"chatcmpl-{secrets.token_hex(8)}",
        "created": int(time.time()),
        "model": request["model"],
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    finish = "length" if reply.cut else "tool_calls" if reply.tool else "stop"
    call = {"id": f"call_{secrets.token_hex(8)}", "type": "function"}
    if not request.get("stream"):
        message: Json = {"role": "assistant", "content": None if reply.tool else reply.text}
        if reply.tool:
            message["tool_calls"] = [
                call | {"function": {"name": reply.tool, "arguments": reply.text}}
            ]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return head | {"object": "chat.completion", "choices": [choice], "usage": usage}

    if reply.tool:
        opening = call | {"index": 0, "function": {"name": reply.tool, "arguments": ""}}
        deltas: list[Json] = [{"role": "assistant", "tool_calls": [opening]}]
        deltas += [
            {"tool_calls": [{"index": 0, "function": {"arguments": p}}]} for p in pieces(reply.text)
        ]
    else:
        deltas = [
            {"role": "assistant", "content": ""},
            *({"content": p} for p in pieces(reply.text)),
        ]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish})
    head["object"] = "chat.completion.chunk"
    chunks = [head | {"choices": [choice]} for choice in choices]
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append(head | {"choices": [], "usage": usage})
    return [*chunks, "[DONE]"]


def gemini_prompt(request: Json) -> Prompt:
    def either(holder: Json, camel: str, snake: str) -> Any:
        return holder.get(camel) or holder.get(snake)

    system = either(request, "systemInstruction", "system_instruction") or {"parts": []}
    parts = [
        part
        for turn in request["contents"]
        if turn.get("role") != "model"
        for part in turn["parts"]
    ]
    declared = [
        either(tool, "functionDeclarations", "function_declarations")
        for tool in request.get("tools", [])
    ]
    results = [either(part, "functionResponse", "function_response") for part in parts]
    return Prompt(
        system="\n".join(part["text"] for part in system["parts"]),
        user=[part["text"] for part in parts if "text" in part],
        tools=[function["name"] for functions in declared for function in functions],
        results=[
            json.dumps(result["response"], ensure_ascii=False) for result in results if result
        ],
    )


def gemini_reply(model: str, streamed: bool, reply: Reply) -> Json | list[Json]:
    if reply.tool:
        parts: list[Json] = [{"functionCall": {"name": reply.tool, "args": json.loads(reply.text)}}]
    else:
        parts = [{"text": text} for text in (pieces(reply.text) if streamed else [reply.text])]
    head = {"modelVersion": model, "responseId": secrets.token_hex(8)}
    chunks: list[Json] = [
        head | {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]}
        for part in parts
    ]
    chunks[-1]["candidates"][0]["finishReason"] = "MAX_TOKENS" if reply.cut else "STOP"
    chunks[-1]["usageMetadata"] = {
        "promptTokenCount": 100,
        "candidatesTokenCount": 20,
        "totalTokenCount": 120,
    }
    return chunks if streamed else chunks[0]


class Handler(BaseHTTPRequestHandler):
    server: "Loopback"

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        number = int(query.get("JO", "0")) // 100  # 075000 is article 750, branch 00.
        known = (
            url.path == "/DRF/lawService.do"
            and query.get("MST") == CIVIL_ACT
            and number in ARTICLES
        )
        self.server.lookups.append(200 if known else 404)
        if not known:
            self.answer({"Law": "일치하는 법령이 없습니다."}, 404)
            return
        unit = {
            "조문번호": str(number),
            "조문여부": "조문",
            "조문제목": ARTICLES[number][0],
            "조문내용": article_text(number),
        }
        self.answer({"법령": {"기본정보": {"법령명_한글": "민법"}, "조문": {"조문단위": [unit]}}})

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        last = urlsplit(self.path).path.rpartition("/")[2]
        if last == "completions":
            self.answer(openai_reply(request, self.server.reply_to(openai_prompt(request))))
        else:
            model, _, method = last.partition(":")
            reply = self.server.reply_to(gemini_prompt(request))
            self.answer(gemini_reply(model, method == "streamGenerateContent", reply))

    def answer(self, body: Json | list[Any], status: int = 200) -> None:
        """A list is sent as server-sent events."""
        if isinstance(body, list):
            events = (e if isinstance(e, str) else json.dumps(e, ensure_ascii=False) for e in body)
            kind, text = "text/event-stream", "".join(f"data: {event}\n\n" for event in events)
        else:
            kind, text = "application/json", json.dumps(body, ensure_ascii=False)
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Loopback(ThreadingHTTPServer):
    """Answers OpenAI chat and Gemini requests with `script(prompt)`, from the moment it is made."""

    request_queue_size = 64

    def __init__(self, script: Callable[[Prompt], Reply]) -> None:
        super().__init__((HOST, 0), Handler)
        self.script = script
        self.url = f"http://{HOST}:{self.server_port}"
        self.prompts: list[Prompt] = []
        self.lookups: list[int] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reply_to(self, prompt: Prompt) -> Reply:
        self.prompts.append(prompt)
        return self.script(prompt)


@contextlib.contextmanager
def served_asgi(app: Any) -> Iterator[int]:
    """Serve with uvicorn and give the port. Leaving waits for the app's background tasks."""
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server((HOST, 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def served_wsgi(app: Any) -> Iterator[int]:
    """Serve with Flask's threaded server and give the port. Leaving waits for the open requests."""
    from werkzeug.serving import make_server

    server = make_server(HOST, 0, app, threaded=True)
    server.daemon_threads = False
    thread = threading.Thread(target=server.serve_forever, args=(0.05,))
    thread.start()
    try:
        yield server.port
    finally:
        server.shutdown()
        thread.join()


def send(port: int, path: str, body: Json | None = None, cookie: str = "") -> tuple[str, str]:
    """POST `body`, or GET without one. Gives the reply's text and the cookie that it sets."""
    headers = {"Content-Type": "application/json"} if body else {}
    if cookie:
        headers["Cookie"] = cookie
    with contextlib.closing(HTTPConnection(HOST, port, timeout=60)) as connection:
        connection.request(
            "POST" if body else "GET", path, json.dumps(body) if body else None, headers
        )
        reply = connection.getresponse()
        text = reply.read().decode()
    if reply.status != 200:
        raise RuntimeError(f"{path} answered {reply.status}: {text}")
    return text, reply.getheader("Set-Cookie", "").partition(";")[0]


def chosen_mode(*modes: str) -> str:
    if len(sys.argv) != 2 or sys.argv[1] not in modes:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(modes)}")
    return sys.argv[1]


def report(**truth: Any) -> None:
    print(json.dumps(truth, ensure_ascii=False))
