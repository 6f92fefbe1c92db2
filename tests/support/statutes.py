"""Small statute folders, and a loopback stand-in for the services that statutes come from."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

ARTICLES = """
##### 제1조 (목적)

이 법은 도서의 대여(貸與)에 관한 사항을 정한다.

##### 제2조 (대여 기간)

**①** 대여 기간(연장한 기간을 포함한다)은 14일로 한다. <개정 2020.1.1>

**②** 삭제 <2021.1.1>

**③** 다음 각 호의 도서는 대여하지 아니한다.

  1\\. 고서
  1의2\\. 사전ㆍ연감
  2\\. 삭제 <2021.1.1>

**제1항 연체**

##### 제2조의2 (연체료)

연체료는 하루에 100원으로 한다.

##### 제3조

삭제 <2021.1.1>

## 부칙

##### 제9조 (시행일)

이 법은 공포한 날부터 시행한다.
"""


def statute(name="도서대여법", articles=ARTICLES, effective="2022-01-01", more=""):
    return f"---\n제목: {name}\n시행일자: {effective}\n{more}---\n\n# {name}\n{articles}"


def write_statute(folder, text=None, path="도서대여법/법률.md"):
    file = folder / "kr" / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text or statute(), encoding="utf-8")
    return file


@contextmanager
def loopback(reply):
    """Serve `reply(path, query)`, a body or (status, body). Yields the URL and the requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            requests.append({"query": query, "headers": dict(self.headers)})
            answer = reply(unquote(url.path), query)
            status, body = answer if isinstance(answer, tuple) else (200, answer)
            if status is None:  # Hang up.
                return
            self.send_response(status)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
