"""A gateway appends its tool list to the caller's shared system content on every turn, so turn N
sends N copies.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from openai import OpenAI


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


def completion(request):
    n = len(request["messages"])
    message = {"role": "assistant", "content": f"계약서를 먼저 확인하십시오. ({n})"}
    return {
        "id": f"chatcmpl-{n}",
        "object": "chat.completion",
        "created": 1,
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 30, "completion_tokens": 9, "total_tokens": 39},
    }


client = OpenAI(base_url=serve(completion), api_key="none")


def through_gateway(history):
    outgoing = [dict(message) for message in history]  # The content lists are still shared.
    outgoing[0]["content"].append(
        {"type": "text", "text": "쓸 수 있는 도구: get_article(law, article)"}
    )
    return (
        client.chat.completions.create(model="gpt-4o-mini", messages=outgoing)
        .choices[0]
        .message.content
    )


history = [{"role": "system", "content": [{"type": "text", "text": "법률 상담원입니다."}]}]
for words in [
    "보증금을 돌려받지 못했습니다.",
    "소송을 하면 얼마나 걸립니까?",
    "비용은 누가 냅니까?",
]:
    history.append({"role": "user", "content": words})
    history.append({"role": "assistant", "content": through_gateway(history)})
assert len(history[0]["content"]) == 4
