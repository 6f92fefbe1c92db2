"""A model on loopback that gives prepared responses in order, for APIs of any shape."""

import base64
import json
import struct
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        asked = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append([self.command, self.path, json.loads(asked or "null")])
        reply, status, kind = self.server.replies.pop(0), 200, "application/json"
        if isinstance(reply, int):
            reply, status = {"error": {"code": reply, "message": "scripted"}}, reply
        if isinstance(reply, bytes):
            body, kind = reply, "application/vnd.amazon.eventstream"
        elif isinstance(reply, list):
            body, kind = "".join(map(server_sent, reply)).encode(), "text/event-stream"
        else:
            body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


class RawModel(ThreadingHTTPServer):
    """A dict is sent as JSON, a list as events, bytes as Amazon's frames, a number as a status."""

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = list(replies), []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def server_sent(event):
    name = event.get("type") or event.get("event_type")
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(event)}\n\n"


def frame(kind, payload):
    if kind.endswith("Exception"):
        named = {":message-type": "exception", ":exception-type": kind}
    else:
        named = {":message-type": "event", ":event-type": kind}
    headers = b"".join(
        bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in named.items()
    )
    rest = headers + json.dumps(payload).encode()
    lengths = struct.pack(">II", len(rest) + 16, len(headers))
    data = lengths + struct.pack(">I", zlib.crc32(lengths)) + rest
    return data + struct.pack(">I", zlib.crc32(data))


def converse_frames(events):
    return b"".join(frame(*pair) for event in events for pair in event.items())


def invoke_frames(events):
    encoded = (base64.b64encode(json.dumps(event).encode()).decode() for event in events)
    return b"".join(frame("chunk", {"bytes": each}) for each in encoded)
