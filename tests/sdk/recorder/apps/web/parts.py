"""What the web apps share: a model that answers each question, and a stand-in for law.go.kr."""

import json
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import httpx

from tests.data.services.loopback import served_asgi, served_wsgi
from tests.support.llm import Reply, ScriptedModel

__all__ = ["served_asgi", "served_wsgi"]

DIALOGUES = {
    "이웃이 제 차를 파손했습니다. 배상을 받을 수 있나요?": "민법 제750조로 청구하십시오.",
    "임대인이 보증금을 돌려주지 않습니다.": "임차권등기명령을 먼저 신청하십시오.",
    "회사에서 문자로 해고를 통보받았어요.": "서면 통지가 없는 해고는 효력이 없습니다.",
    "돌아가신 아버지의 빚이 너무 많습니다.": "석 달 안에 상속을 포기할 수 있습니다.",
    "중고 거래에서 돈만 보내고 물건을 못 받았죠.": "사기죄로 고소하는 방법이 있습니다.",
    "윗집 누수로 천장이 젖어 버렸는데요.": "점유자에게 도배 비용을 요구하십시오.",
}
QUESTIONS = list(DIALOGUES)
QUESTION = QUESTIONS[0]
DISCLAIMER = "\n\n※ 법률 자문이 아닙니다."
PROVISION = "제750조(불법행위의 내용) 고의 또는 과실로 인한 위법행위로 타인에게 손해를 가한 자는 그 손해를 배상할 책임이 있다."  # noqa: E501
LAW_KEY, PASSWORD, WEBHOOK_KEY = "law-key-83b6", "pw-Haneul-7391", "Xk29fJq81LmzP0aa"

llm = ScriptedModel(
    *(Reply(answer, when=question, repeat=True) for question, answer in DIALOGUES.items()),
    Reply("확인했습니다.", repeat=True),
).__enter__()
MODEL_URL = f"{llm.url}/v1/chat/completions"
client = httpx.Client()


def prompt(question, **options):
    said = [{"role": "user", "content": f"의뢰인의 말: {question}\n답하십시오."}]
    return {"model": "gpt", "messages": said, **options}


def ask_model(question):
    return client.post(MODEL_URL, json=prompt(question)).json()["choices"][0]["message"]["content"]


def compose(question):
    return ask_model(question)


def verify(question):
    return ask_model(question)


class Law(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("content-length", 0)))
        unit = {"조문번호": "750", "조문여부": "조문", "조문내용": PROVISION}
        law = {"기본정보": {"법령명_한글": "민법"}, "조문": {"조문단위": [unit]}}
        link = f"/DRF/lawService.do?OC={LAW_KEY}&target=law"  # As law.go.kr repeats the key.
        body = json.dumps({"법령": law, "법령상세링크": link}, ensure_ascii=False).encode()
        self.send_response(404 if "missing" in self.path else 200)
        self.send_header("content-type", "application/json; charset=utf-8")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


law = ThreadingHTTPServer(("127.0.0.1", 0), Law)
threading.Thread(target=law.serve_forever, daemon=True).start()
ELSEWHERE = f"http://127.0.0.1:{law.server_port}"
LOOKUP = f"{ELSEWHERE}/DRF/lawService.do?OC={LAW_KEY}&target=law&LM={quote('민법')}&JO=075000"


@contextmanager
def connected(port):
    """Gives a function that posts JSON over one kept-alive connection."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:

        def post(path, body=None, headers=None):
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            sent = {"content-type": "application/json", "cookie": f"id={PASSWORD}"}
            connection.request("POST", path, data, sent | (headers or {}))
            reply = connection.getresponse()
            return reply.status, reply.read().decode(errors="replace")

        yield post


def post(port, path, body=None, headers=None):
    with connected(port) as send:
        return send(path, body, headers)
