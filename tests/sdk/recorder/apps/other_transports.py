"""Model calls through aiobotocore, gRPC and WebSockets, and other traffic on the same wires."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import aiohttp
import grpc
from aiobotocore.config import AioConfig
from aiobotocore.httpxsession import HttpxSession
from aiobotocore.session import get_session
from websockets.asyncio.client import connect as connect_async
from websockets.sync.client import connect
from websockets.sync.server import serve

import lextrace
from tests.sdk.recorder.apps.frameworks.script import ANSWER, QUESTION
from tests.support import wire
from tests.support.cases import case, run_cases
from tests.support.llm import Reply
from tests.support.raw_model import RawModel, converse_frames, invoke_frames

MODEL = "anthropic.claude-haiku-4-5-v1:0"
ASKED = {"modelId": MODEL, "messages": [{"role": "user", "content": [{"text": QUESTION}]}]}
REQUEST = {"anthropic_version": "1", "messages": [{"role": "user", "content": QUESTION}]}
INVOKED = {"modelId": MODEL, "body": json.dumps(REQUEST)}
USAGE = {"inputTokens": 42, "outputTokens": 17, "totalTokens": 59}
WHOLE = {
    "output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}},
    "stopReason": "end_turn",
    "usage": USAGE,
}
MESSAGE, EVENTS = wire.anthropic(Reply(ANSWER), 1, "claude-haiku-4-5")
GEMINI = "/google.ai.generativelanguage.v1beta.GenerativeService/GenerateContent"
SESSION = get_session()
SESSION.set_credentials("scripted", "scripted")  # With keys given, it looks for none elsewhere.


def runtime(llm, **config):
    return SESSION.create_client(
        "bedrock-runtime", "us-east-1", endpoint_url=llm.url, config=AioConfig(**config)
    )


async def conversing(**config):
    with RawModel(WHOLE) as llm:
        async with runtime(llm, **config) as client:
            return (await client.converse(**ASKED))["output"]["message"]["content"][0]["text"]


@case
async def converse():
    return await conversing()


@case
async def converse_on_httpx():
    return await conversing(http_session_cls=HttpxSession)


@case
async def converse_stream():
    events = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": ANSWER}}},
        {"messageStop": {"stopReason": "end_turn"}},
        {"metadata": {"usage": USAGE}},
    ]
    with RawModel(converse_frames(events)) as llm:
        async with runtime(llm) as client:
            got = [event async for event in (await client.converse_stream(**ASKED))["stream"]]
            return got[1]["contentBlockDelta"]["delta"]["text"]


@case
async def invoke():
    with RawModel(MESSAGE) as llm:
        async with runtime(llm) as client, (await client.invoke_model(**INVOKED))["body"] as body:
            return json.loads(await body.read())["content"][0]["text"]


@case
async def invoke_by_lines():
    with RawModel(MESSAGE) as llm:
        async with runtime(llm) as client:
            body = (await client.invoke_model(**INVOKED))["body"]
            [line] = [line async for line in body.iter_lines()]
            return json.loads(line)["content"][0]["text"]


@case
async def invoke_stream():
    with RawModel(invoke_frames(EVENTS)) as llm:
        async with runtime(llm) as client:
            stream = (await client.invoke_model_with_response_stream(**INVOKED))["body"]
            events = [json.loads(event["chunk"]["bytes"]) async for event in stream]
            return "".join(event.get("delta", {}).get("text", "") for event in events)


class Echo(grpc.GenericRpcHandler):
    def service(self, details):
        return grpc.unary_unary_rpc_method_handler(lambda request, context: request)


@contextmanager
def grpc_server():
    server = grpc.server(ThreadPoolExecutor(1), [Echo()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    with lextrace.step("ask"):
        yield f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)]
    server.stop(0)


def over_grpc(method):
    with grpc_server() as address, grpc.insecure_channel(*address) as channel:
        return channel.unary_unary(method)(ANSWER.encode()).decode()


@case
def grpc_model():
    return over_grpc(GEMINI)


@case
async def grpc_model_async():
    with grpc_server() as address:
        async with grpc.aio.insecure_channel(*address) as channel:
            return (await channel.unary_unary(GEMINI)(ANSWER.encode())).decode()


@case
def grpc_database():
    return over_grpc("/qdrant.Points/Search")


@contextmanager
def websocket_server():
    with serve(lambda socket: socket.send(socket.recv()), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with lextrace.step("ask"):
            yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def over_websocket(path):
    with websocket_server() as url, connect(url + path, proxy=None) as socket:
        socket.send(ANSWER)
        return socket.recv()


@case
def websocket_model():
    return over_websocket("/v1/realtime?model=gpt-realtime")


@case
async def websocket_model_async():
    path = "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent"
    with websocket_server() as url:
        async with connect_async(url + path, proxy=None) as socket:
            await socket.send(ANSWER)
            return await socket.recv()


@case
async def websocket_model_on_aiohttp():
    with websocket_server() as url:
        async with aiohttp.ClientSession() as http, http.ws_connect(url + "/v1/responses") as ws:
            await ws.send_json(ANSWER)
            return await ws.receive_json()


@case
def websocket_database():
    return over_websocket("/realtime/v1/websocket")


run_cases()
