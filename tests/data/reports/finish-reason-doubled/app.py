"""A gateway sends the finish reason twice, and ChatOpenAI's merge garbles the finish reason and the
model's name.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from langchain_openai import ChatOpenAI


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


def chunks(request):
    def chunk(delta, finish=None, **more):
        return {
            "id": "gen-1",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": "gpt-4o-mini",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
            **more,
        }

    usage = {"prompt_tokens": 20, "completion_tokens": 8, "total_tokens": 28}
    return [
        chunk({"role": "assistant", "content": "청구할 수 있으나 다만"}),
        chunk({"content": ""}, "length"),
        chunk({"content": ""}, "length", usage=usage),
    ]


model = ChatOpenAI(
    model="gpt-4o-mini", base_url=serve(chunks), api_key="none", streaming=True, stream_usage=True
)
print(model.invoke("보증금을 청구할 수 있습니까?").response_metadata)
