"""What recording costs a web service, as ratios of the server's CPU time within one run.

    python benchmarks/web_cost.py

Exits with 1 if a request with no model call costs over 10% more than it does unrecorded.
"""

import json
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle, islice, permutations
from operator import truediv
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.llm import Reply, ScriptedModel

MODES = ("bare", "recorder")
ROUNDS = 24
MOST = 1.10
WORDS = "임대인이 보증금 5천만 원을 돌려주지 않습니다. " * 8
BODY = json.dumps({"query": WORDS})
# The method, the body, and how many requests make a round.
ROUTES = {
    "/health": ("GET", None, 100),
    "/save": ("POST", BODY, 100),
    "/save-on-a-thread": ("POST", BODY, 100),
    "/ask": ("POST", BODY, 1),
}


def server_process(mode, url, out, descriptor):
    flush = None
    if mode == "recorder":
        from lextrace import recorder

        recorder.instrument(out=out)
        flush = recorder.flush
    import fastapi
    import openai
    import pydantic
    import uvicorn

    class Question(pydantic.BaseModel):
        query: str

    app, model = fastapi.FastAPI(), openai.AsyncOpenAI(base_url=url, api_key="scripted")

    @app.get("/health")
    async def health():
        return {"status": "ok"}

    @app.post("/save")
    async def save(question: Question):
        return {"length": len(question.query)}

    @app.post("/save-on-a-thread")
    def save_on_a_thread(question: Question):
        return {"length": len(question.query)}

    @app.post("/ask")
    async def ask(question: Question):
        asked = [{"role": "user", "content": question.query}]
        reply = await model.chat.completions.create(model="gpt", messages=asked)
        return {"answer": reply.choices[0].message.content}

    @app.get("/cpu")
    async def cpu():
        if flush:
            flush()
        return time.process_time()

    config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=600)
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def start(mode, url, out):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, __file__, mode, url, out, str(listener.fileno())]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
        return server, HTTPConnection(*listener.getsockname())


def send(connection, path, method="GET", body=None):
    connection.request(method, path, body, {"content-type": "application/json"})
    with closing(connection.getresponse()) as reply:
        assert reply.status == 200
        return json.load(reply)


def seconds_for_each(connection, path):
    method, body, count = ROUTES[path]
    started = send(connection, "/cpu")
    for _ in range(count):
        send(connection, path, method, body)
    return (send(connection, "/cpu") - started) / count


def main():
    seconds = {(mode, path): [] for mode in MODES for path in ROUTES}
    with ScriptedModel(Reply(WORDS, repeat=True)) as llm, tempfile.TemporaryDirectory() as folder:
        servers = {mode: start(mode, f"{llm.url}/v1", Path(folder, mode)) for mode in MODES}
        try:
            # In turns, so that a busy machine weighs on each alike. The first round warms up.
            for order in islice(cycle(permutations(servers.items())), ROUNDS + 1):
                for path in ROUTES:
                    for mode, (_, connection) in order:
                        seconds[mode, path].append(seconds_for_each(connection, path))
        finally:
            for server, connection in servers.values():
                connection.close()
                server.terminate()
                server.wait()
    rows = {}
    for path in ROUTES:
        bare, recorded = (seconds[mode, path][1:] for mode in MODES)
        ratio = round(median(map(truediv, recorded, bare)), 3)
        rows[path] = {"bare_microseconds": round(median(bare) * 1e6), "recorder": ratio}
    print(json.dumps(rows, indent=1))
    return any(row["recorder"] > MOST for path, row in rows.items() if path != "/ask")


if __name__ == "__main__":
    sys.exit(server_process(*sys.argv[1:]) if sys.argv[1:] else main())
