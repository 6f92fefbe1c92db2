"""Records the plain service, healthy and with a changed statement. `record` runs it too."""

import asyncio
import gzip
import json
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

import lextrace
from lextrace.legal import Law, StatuteFolder
from lextrace.recorder import flush
from sample_traces.reference import plain_service as service
from sample_traces.reference.scripted import Reply, scripted_model
from sample_traces.reference.stories import STORIES
from sample_traces.reference.system import SAMPLES

ARTICLE = 750
QUESTION = (
    "이웃이 주차하다가 제 차를 파손했습니다. 저는 합의서에 서명하지 않았습니다. "
    "수리비 180만 원을 받을 수 있나요?"
)
ANSWER = (
    "받을 수 있습니다. 이웃의 과실로 차가 파손되었다면 민법 제750조에 따라 수리비 180만 원의 "
    "배상을 청구할 수 있습니다. 수리 견적서와 블랙박스 영상을 보관해 두십시오."
)
MISLED_ANSWER = (
    "어렵습니다. 민법 제750조에 따른 배상 책임은 이웃에게 있지만, 이미 합의서에 서명하셨으므로 "
    "합의한 금액을 넘는 수리비는 청구하기 어렵습니다."
)
OPINIONS = {
    "불법행위": "이웃의 과실과 수리비를 입증할 자료가 있는지가 쟁점입니다.",
    "보험": "상대방의 대물배상 보험으로 처리할 수 있는지가 쟁점입니다.",
}
NAMES = {False: "plain-service-healthy", True: "plain-service-changed-statement"}


def record(folder: Path, pace: float) -> None:
    with tempfile.TemporaryDirectory() as scratch, scripted_model(pace, _reply) as model:
        out = Path(scratch, "spans.otlp.jsonl")
        lextrace.instrument(out=out, service="plain-service")

        def recorded(faulty: bool) -> bytes:
            with _law_go_kr() as law_url:
                asyncio.run(_ask(service.build(model.url, model.model, law_url, faulty=faulty)))
            flush()
            lines = out.read_bytes()
            out.unlink()
            return lines

        recorded(False)  # Warms everything up.
        for number, (faulty, name) in enumerate(NAMES.items(), len(STORIES) + 1):
            path = folder / f"{number:02}-{name}.otlp.jsonl.gz"
            path.write_bytes(gzip.compress(recorded(faulty), mtime=0))


async def _ask(app: Any) -> None:
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        reply = await client.post("http://service/ask", json={"query": QUESTION})
        reply.raise_for_status()


def _reply(messages: list[dict[str, Any]]) -> Reply:
    system, prompt = (message["content"] for message in messages)
    plan = {"fields": list(OPINIONS), "article": ARTICLE}
    replies = {
        service.CLASSIFIER: json.dumps(plan, ensure_ascii=False),
        **{service.SPECIALIST.format(field): opinion for field, opinion in OPINIONS.items()},
        service.COMPOSER: ANSWER if QUESTION in prompt else MISLED_ANSWER,
        service.VERIFIER: '{"result": "PASS"}',
    }
    return replies[system], []


@contextmanager
def _law_go_kr() -> Iterator[str]:
    """A stand-in on loopback that knows the one article."""
    law = StatuteFolder(SAMPLES / "statutes").law("민법", datetime.now(UTC).date())
    assert isinstance(law, Law)
    article = law.articles[str(ARTICLE)]
    unit = {
        "조문번호": str(ARTICLE),
        "조문여부": "조문",
        "조문내용": f"제{ARTICLE}조({article.title}) {article.body}",
    }
    found = {"법령": {"기본정보": {"법령명_한글": "민법"}, "조문": {"조문단위": [unit]}}}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("content-type", "application/json; charset=utf-8")
            self.end_headers()
            self.wfile.write(json.dumps(found, ensure_ascii=False).encode())

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


if __name__ == "__main__":
    record(
        Path(sys.argv[1]) if sys.argv[1:] else SAMPLES, float(sys.argv[2]) if sys.argv[2:] else 0.02
    )
