"""A tool result's blocks are changed in place, and its image should stay out of the recording."""

import base64
import json
import pathlib
import random
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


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


DATA = base64.b64encode(random.Random(1).randbytes(30_000)).decode()


def agent():
    from anthropic import Anthropic

    answer = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-haiku-4-5",
        "content": [{"type": "text", "text": "확인했습니다."}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 50, "output_tokens": 9},
    }
    client = Anthropic(base_url=serve(lambda request: answer), api_key="none")
    file = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
    result = {
        "type": "tool_result",
        "tool_use_id": "toolu_1",
        "content": [{"type": "text", "text": "보증금 5천만 원"}, file],
    }
    history = [
        {"role": "user", "content": "계약서를 확인해 주세요."},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "toolu_1", "name": "scan", "input": {}}],
        },
        {"role": "user", "content": [result]},
    ]
    client.messages.create(model="claude-haiku-4-5", max_tokens=99, messages=history)
    result["content"].append({"type": "text", "text": "위조로 보입니다."})
    client.messages.create(model="claude-haiku-4-5", max_tokens=99, messages=history)


if sys.argv[1:] == ["agent"]:
    agent()
else:
    with tempfile.TemporaryDirectory() as folder:
        out, command = (
            pathlib.Path(folder, "run.jsonl"),
            pathlib.Path(sys.executable).with_name("lextrace"),
        )
        subprocess.run(
            [command, "run", "--out", out, "--", sys.executable, __file__, "agent"], check=True
        )
        kept = DATA in out.read_text()
    print(json.dumps({"file_bytes_recorded": kept}))
    assert not kept
