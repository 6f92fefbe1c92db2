"""A browsing loop deliberately drops old screenshots from its own tool results in place, and
changes no words.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from anthropic import Anthropic


def serve(reply):
    """A loopback mock. `reply` maps a request to a JSON body, or a list of stream events."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            out = reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            kind, body = "application/json", json.dumps(out)
            if isinstance(out, list):
                kind = "text/event-stream"
                body = "".join(
                    (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
                    for e in out
                )
            self.send_response(200)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *args):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


def reply(request):
    n = len(request["messages"])
    call = {"type": "tool_use", "id": f"toolu_{n}", "name": "screenshot", "input": {}}
    return {
        "id": f"msg_{n}",
        "type": "message",
        "role": "assistant",
        "model": "claude-haiku-4-5",
        "content": [call if n < 7 else {"type": "text", "text": "등기부를 확인했습니다."}],
        "stop_reason": "tool_use" if n < 7 else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 50, "output_tokens": 9},
    }


client = Anthropic(base_url=serve(reply), api_key="none")
tools = [{"name": "screenshot", "input_schema": {"type": "object", "properties": {}}}]
history, results = [{"role": "user", "content": "등기부 화면을 확인해 주세요."}], []
while True:
    for old in results[:-1]:
        old["content"] = [block for block in old["content"] if block["type"] != "image"]
    answer = client.messages.create(
        model="claude-haiku-4-5", max_tokens=99, tools=tools, messages=history
    )
    history.append(
        {"role": "assistant", "content": [b.model_dump(exclude_none=True) for b in answer.content]}
    )
    if answer.stop_reason != "tool_use":
        break
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    content = [{"type": "text", "text": f"{len(results) + 1}쪽"}, image]
    results.append({"type": "tool_result", "tool_use_id": answer.content[0].id, "content": content})
    history.append({"role": "user", "content": [results[-1]]})
