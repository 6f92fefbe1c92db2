"""A scripted OpenAI-compatible model, to stand in for the second reader."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def scripted_reader(replies):
    """`replies` has a stance and two quotations for each citation; any other gets HTTP 500."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            reply = replies.get(json.loads(requests[-1]["messages"][-1]["content"])["citation"], ())
            fields = dict(zip(("stance", "claim_quote", "source_quote"), reply, strict=False))
            message = {"role": "assistant", "content": f"```json\n{json.dumps(fields)}\n```"}
            self.send_response(200 if reply and self.path == "/v1/chat/completions" else 500)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
