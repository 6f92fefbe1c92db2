"""Apps that name their clients with `consultation`, and their steps with `step`."""

import asyncio
import inspect
import queue
import threading
from contextlib import contextmanager, suppress

import fastapi
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from parts import (
    DISCLAIMER,
    LOOKUP,
    PROVISION,
    QUESTION,
    QUESTIONS,
    client,
    compose,
    connected,
    post,
    served_asgi,
    verify,
)

import lextrace
from tests.support.cases import case, run_cases

CLIENTS = {f"client-{number}": words for number, words in enumerate(QUESTIONS)}


def consult(user):
    with lextrace.consultation(CLIENTS[user], user=user) as consultation:
        return consultation.answer(compose(CLIENTS[user]))


def pieces(user):
    with lextrace.consultation(CLIENTS[user], user=user) as consultation:
        yield "잠시만요."
        yield consultation.answer(compose(CLIENTS[user]))


async def bare_asgi(scope, receive, send):
    """No framework, so nothing but `consultation` tells one request from the next."""
    if scope["type"] == "http":
        user = scope["path"][1:]
        with lextrace.consultation(CLIENTS[user], user=user) as consultation:
            while (await receive()).get("more_body"):
                pass
            answer = consultation.answer(compose(CLIENTS[user]))
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": answer.encode()})


@case
def kept_alive_connection():
    with served_asgi(bare_asgi) as port, connected(port) as send:
        return [send(f"/{user}", {"file": "A" * 300_000}) for user in CLIENTS]


@case
async def queue_worker_started_by_the_first_client():
    first, *others = CLIENTS
    jobs = asyncio.Queue()

    async def work():
        while user := await jobs.get():
            consult(user)

    with lextrace.consultation(CLIENTS[first], user=first) as consultation:
        worker = asyncio.create_task(work())
        consultation.answer(compose(CLIENTS[first]))
    for user in (*others, None):
        jobs.put_nowait(user)
    await worker


@case
def thread_worker_while_the_first_client_waits():
    first, *others = CLIENTS
    jobs = queue.SimpleQueue()
    for user in (*others, None):
        jobs.put(user)
    with lextrace.consultation(CLIENTS[first], user=first) as consultation:
        worker = threading.Thread(target=lambda: list(map(consult, iter(jobs.get, None))))
        worker.start()
        worker.join()
        consultation.answer(compose(CLIENTS[first]))


@case
def unfinished_generators():
    streams = [pieces(user) for user in CLIENTS]
    for stream in streams:
        next(stream)
    return [list(stream) for stream in streams]


@case
def nested_for_the_same_client():
    @contextmanager
    def on_behalf_of(user):
        with lextrace.consultation(QUESTION, user=user):
            yield

    with on_behalf_of("client-0"):
        consult("client-0")
        with lextrace.consultation("덧붙일 말을 찾으십시오."):
            verify(QUESTION)


@case
def inside_a_web_request():
    app = fastapi.FastAPI()

    @app.post("/ask")
    def ask(body: dict, later: fastapi.BackgroundTasks):
        later.add_task(verify, body["words"])
        with lextrace.consultation(body["words"], user=body["user"]):
            return {"answer": compose(body["words"]) + DISCLAIMER}

    @app.post("/batch")
    def batch(body: dict):
        return [consult(user) for user in body]

    with served_asgi(app) as port:
        return post(port, "/ask", {"words": QUESTION, "user": "kim"}), post(port, "/batch", CLIENTS)


@lextrace.step(kind="tool")
def get_article(law, article, session=None):
    client.get(LOOKUP)
    if article != 750:
        raise KeyError(article)
    return PROVISION


@lextrace.step("precedents", kind="retrieval")
async def search(query):
    return ["대법원 2011므2997"]


@lextrace.step
def write(question):
    yield compose(question)
    yield DISCLAIMER


@lextrace.step
async def review(question):
    yield verify(question)


@case
async def marked_by_hand():
    with lextrace.consultation(QUESTION):
        with lextrace.step("research"):
            get_article("민법", article=750, session=threading.Lock())
            with suppress(KeyError):
                get_article("민법", 9999)
            await search("차량 파손")
            async with lextrace.step("notes", kind="retrieval", input="파손") as notes:
                notes.result("사무실 메모")
        written = write(QUESTION)
        draft = next(written)
        verify("그 사이에")
        answer = draft + "".join(written)
        reviewed = [text async for text in review(QUESTION)]
    return answer, reviewed, str(inspect.signature(get_article))


@case
def one_batch_span():
    """Last but one, since a provider cannot be taken away again."""
    trace.set_tracer_provider(TracerProvider())
    with trace.get_tracer("app").start_as_current_span("nightly batch"):
        return [consult(user) for user in CLIENTS]


@case
def under_the_apps_own_spans():
    app = fastapi.FastAPI()
    tracer = trace.get_tracer("app")

    @app.post("/ask")
    def ask(body: dict):
        with tracer.start_as_current_span("thinking"):
            return {"answer": compose(body["words"]) + DISCLAIMER}

    with served_asgi(app) as port, connected(port) as send:
        replies = [send("/ask", {"words": words, "file": "A" * 300_000}) for words in QUESTIONS]
    with tracer.start_as_current_span("over") as finished:
        pass
    with trace.use_span(finished):
        return replies, consult("client-0")


run_cases()
