"""The least that a durable collector does: decode each request, and commit it to SQLite.

python benchmarks/floor.py FILE PORT
"""

import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Floor(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        ExportTraceServiceRequest.FromString(body)
        self.server.db.execute("INSERT INTO requests VALUES (?)", [body])
        self.send_response(200)
        self.end_headers()


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[2])), Floor)
    server.db = sqlite3.connect(sys.argv[1], isolation_level=None)
    server.db.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE requests (body)"
    )
    server.serve_forever()
