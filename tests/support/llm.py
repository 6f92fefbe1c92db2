"""A scripted model on loopback, for the real OpenAI, Anthropic and google-genai clients."""

import json
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wire import FORMATS, INPUT_TOKENS, OUTPUT_TOKENS

__all__ = ["INPUT_TOKENS", "OUTPUT_TOKENS", "Call", "Reply", "Request", "ScriptedModel"]

ROUTES = {
    "/chat/completions": "openai-chat",
    "/responses": "openai-responses",
    "/messages": "anthropic-messages",
    ":generateContent": "gemini",
    ":streamGenerateContent": "gemini",
}


@dataclass(frozen=True)
class Call:
    """`arguments` is a dict or raw text. With `cut_after` the text ends at that piece of it."""

    name: str
    arguments: dict | str
    cut_after: str = ""

    @property
    def text(self):
        text = self.arguments
        if not isinstance(text, str):
            text = json.dumps(text, ensure_ascii=False, separators=(",", ":"))
        return "".join(text.partition(self.cut_after)[:2]) if self.cut_after else text


@dataclass(frozen=True)
class Reply:
    """Goes to the first request whose body holds `when`; to every such one with `repeat`."""

    text: str = ""
    calls: Sequence[Call] = ()
    when: str = ""
    repeat: bool = False
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    extra: Mapping[str, object] = field(default_factory=dict)  # More top-level fields.
    finish: str | None = None  # In the protocol's own words.
    hang_up: bool = False  # The stream stops after its last delta.
    piece: int = 4  # Characters in a delta.
    events: Sequence[dict] | None = None  # Streamed as they are, in place of all the above.

    def cut(self, text):
        return [text[at : at + self.piece] for at in range(0, len(text), self.piece)]


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]
    body: dict


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        headers = {name.lower(): value for name, value in self.headers.items()}
        number, reply = self.server.answer(Request(path, headers, body))
        protocol = next((name for end, name in ROUTES.items() if path.endswith(end)), None)
        if protocol is None:
            reply = Reply(f"nothing is served at {path}", status=404)
        if reply.status != 200:
            error = {"type": "scripted", "code": reply.status, "message": reply.text}
            return self.send(reply, "application/json", [json.dumps({"error": error})])
        model = body.get("model") or path.rpartition("/")[2].partition(":")[0]
        whole, events = FORMATS[protocol](reply, number, model)
        if not (body.get("stream") or path.endswith(":streamGenerateContent")):
            return self.send(reply, "application/json", [json.dumps(whole)])
        if protocol == "openai-chat" and not (body.get("stream_options") or {}).get(
            "include_usage"
        ):
            events = [event for event in events if event["choices"]]
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in (events if reply.events is None else reply.events)
        ]
        if protocol == "openai-chat" and not reply.hang_up:
            lines.append("data: [DONE]\n\n")
        return self.send(reply, "text/event-stream", lines)

    def send(self, reply, content_type, pieces):
        with suppress(ConnectionError):  # A test may abandon its stream.
            self.send_response(reply.status)
            for name, value in {"content-type": content_type, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece.encode())

    def log_message(self, *_):
        pass


class ScriptedModel(ThreadingHTTPServer):
    """`openai`, `anthropic` and `gemini` are the keyword arguments for each client."""

    request_queue_size = 64

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.openai = {"base_url": f"{self.url}/v1", "api_key": "scripted", "max_retries": 0}
        self.anthropic = {**self.openai, "base_url": self.url}
        self.gemini = {
            "api_key": "scripted",
            "vertexai": False,
            "http_options": {"base_url": self.url},
        }
        self.replies = list(replies)
        self.requests = []
        self.lock = threading.Lock()

    def answer(self, request):
        asked = json.dumps(request.body, ensure_ascii=False)
        with self.lock:
            self.requests.append(request)
            for at, reply in enumerate(self.replies):
                if reply.when in asked:
                    return len(self.requests), reply if reply.repeat else self.replies.pop(at)
            return len(self.requests), Reply("the script has no reply left", status=400)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
