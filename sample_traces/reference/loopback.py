"""A server on loopback that answers each POST with a stream of chat-completion chunks."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Chunk = dict[str, Any]
Respond = Callable[[Mapping[str, str], dict[str, Any]], Iterator[Chunk]]


@contextmanager
def streaming(respond: Respond, headers: Mapping[str, str] | None = None) -> Iterator[str]:
    """Gives the base URL. If `respond` fails before its first chunk, the client hears why."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            chunks = respond({k.lower(): v for k, v in self.headers.items()}, body)
            try:
                first = next(chunks)
            except (OSError, ValueError) as error:
                self._begin(502, {"content-type": "application/json"})
                self.wfile.write(json.dumps({"error": {"message": str(error)}}).encode())
                return
            self._begin(200, {"content-type": "text/event-stream", **(headers or {})})
            self._send(first)
            for chunk in chunks:
                self._send(chunk)
            self.wfile.write(b"data: [DONE]\n\n")

        def _begin(self, status: int, fields: Mapping[str, str]) -> None:
            self.send_response(status)
            for name, value in fields.items():
                self.send_header(name, value)
            self.end_headers()

        def _send(self, chunk: Chunk) -> None:
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
