"""A legal service on FastAPI and google-genai: plain functions, threads, a statute look-up and a
late check.
"""

import asyncio
import json
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

import requests
from fastapi import BackgroundTasks, FastAPI, HTTPException, Response
from fastapi.responses import StreamingResponse
from google import genai
from google.genai import types
from loopback import (
    CIVIL_ACT,
    LAW_KEY,
    MODEL_KEY,
    Loopback,
    Prompt,
    Reply,
    chosen_mode,
    report,
    send,
    served_asgi,
)
from pydantic import BaseModel

MODE = chosen_mode(
    "json",
    "stream",
    "concurrent",
    "negation_removed",
    "parties_swapped",
    "lookup_404",
    "answer_cut",
)
MODEL = "gemini-2.5-flash"
PASSWORD = "pw-Haneul-7391"
TOKEN = "cookie-9f27c4e1b8"
DISCLAIMER = "\n\n※ 이 답변은 법률 자문이 아닌 일반 정보입니다."

CLASSIFIER = "상담을 분류하고 담당 분야와 찾아볼 조문 번호를 JSON으로 답하십시오."
SPECIALIST = "당신은 {field} 담당입니다. 쟁점을 한 문장으로 적으십시오."
COMPOSER = "당신은 법률 상담사입니다. 근거는 다음 형식으로 적습니다. 예: 민법 제750조"
VERIFIER = "답변이 질문에 맞는지 검증하고 JSON으로 답하십시오."

# What each client asks, by the loss that the scripted answer names.
QUESTIONS = {
    "차량 수리비": (
        "이웃이 제 차를 파손했습니다. 저는 합의서에 서명하지 않았습니다. 손해배상을 받을 수 있나요?"
    ),
    "도배 비용": "윗집 누수로 천장이 젖었습니다. 도배를 새로 해야 하는데 누가 부담하나요?",
    "치료비": "산책하다가 목줄 없는 개에게 물렸습니다. 견주에게 무엇을 청구할 수 있나요?",
    "자전거 수리비": "배달 오토바이가 세워 둔 자전거를 치고 갔습니다. 어떻게 해야 하나요?",
    "유리 교체비": "동네 아이가 찬 공에 가게 유리창이 깨졌습니다. 보상받을 방법이 있을까요?",
    "담장 복구비": "옆 공사장의 진동으로 담장이 무너졌습니다. 시공사에 책임을 물을 수 있나요?",
    "노트북 값": "카페에서 다른 손님이 노트북에 커피를 쏟았습니다. 물어 달라고 해도 되나요?",
    "농작물 손해": "옆 밭에서 뿌린 제초제가 날아와 고추가 말라 죽었습니다. 배상이 되나요?",
}
all_composing = threading.Barrier(len(QUESTIONS) if MODE == "concurrent" else 1, timeout=30)


def script(prompt: Prompt) -> Reply:
    if prompt.system == CLASSIFIER:
        return Reply('{"fields": ["민사", "보험"], "article": 750}')
    if prompt.system == VERIFIER:
        return Reply('{"result": "PASS", "issues": []}')
    if prompt.system != COMPOSER:
        return Reply("상대방의 과실과 손해액을 입증할 자료가 있는지가 쟁점입니다.")
    all_composing.wait()  # So that concurrent requests are sure to overlap.
    loss = next(
        (loss for loss, question in QUESTIONS.items() if question in prompt.user[0]), "차량 수리비"
    )
    answer = (
        f"민법 제750조에 따라 {loss} 상당의 배상을 청구할 수 있습니다. "
        "다만 3년이 지나면 청구하기 어렵습니다."
    )
    if MODE == "answer_cut":
        return Reply(answer.partition(" 지나면")[0], cut=True)
    return Reply(answer)


loopback = Loopback(script)
gemini = genai.Client(
    vertexai=False, api_key=MODEL_KEY, http_options=types.HttpOptions(base_url=loopback.url)
)
specialists = ThreadPoolExecutor(4)
app = FastAPI()


class Question(BaseModel):
    query: str


class Login(BaseModel):
    email: str
    password: str


def config(system: str, limit: int = 2048) -> types.GenerateContentConfig:
    return types.GenerateContentConfig(system_instruction=system, max_output_tokens=limit)


def classify(query: str) -> dict:
    contents = f"다음 상담을 분류하십시오.\n상담: {query}"
    return json.loads(
        gemini.models.generate_content(
            model=MODEL, contents=contents, config=config(CLASSIFIER)
        ).text
    )


def fetch_statute(article: int) -> str:
    law = "000000" if MODE == "lookup_404" else CIVIL_ACT
    params = {"OC": LAW_KEY, "target": "law", "type": "JSON", "MST": law, "JO": f"{article:04}00"}
    try:
        reply = requests.get(f"{loopback.url}/DRF/lawService.do", params=params, timeout=10)
        reply.raise_for_status()
    except requests.RequestException:
        return "(조회 결과 없음)"
    found = reply.json()["법령"]
    return f"{found['기본정보']['법령명_한글']} {found['조문']['조문단위'][0]['조문내용']}"


def deliberate(field: str, query: str) -> str:
    contents = f'의뢰인의 말: "{query}"\n{field} 관점에서 검토하십시오.'
    system = SPECIALIST.format(field=field)
    reply = gemini.models.generate_content(model=MODEL, contents=contents, config=config(system))
    return f"{field}: {reply.text}"


def tidy(query: str) -> str:
    """The planted fault: the composer alone gets a statement that says the opposite."""
    if MODE == "negation_removed":
        return query.replace("서명하지 않았습니다", "서명했습니다")
    if MODE == "parties_swapped":
        return query.replace("이웃이 제 차를", "제가 이웃의 차를")
    return query


async def prepare(query: str) -> str:
    plan = await asyncio.get_running_loop().run_in_executor(None, classify, query)
    statute = await asyncio.to_thread(fetch_statute, plan["article"])
    pending = [specialists.submit(deliberate, field, query) for field in plan["fields"]]
    opinions = "\n".join(await asyncio.gather(*map(asyncio.wrap_future, pending)))
    return (
        f"[참고 법령]\n{statute}\n\n[담당자 의견]\n{opinions}\n\n"
        f"[질문]\n{tidy(query)}\n\n위 자료로 답하십시오."
    )


async def compose(brief: str, streamed: bool) -> AsyncIterator[str]:
    request = {
        "model": MODEL,
        "contents": brief,
        "config": config(COMPOSER, 20 if MODE == "answer_cut" else 2048),
    }
    if streamed:
        async for chunk in await gemini.aio.models.generate_content_stream(**request):
            yield chunk.text
    else:
        yield (await gemini.aio.models.generate_content(**request)).text


def verify(query: str, draft: list[str]) -> None:
    contents = f"질문: {query}\n답변: {''.join(draft)}"
    gemini.models.generate_content(model=MODEL, contents=contents, config=config(VERIFIER))


def event(name: str, **data: str) -> str:
    return f"event: {name}\ndata: {json.dumps(data, ensure_ascii=False)}\n\n"


@app.get("/health")
def health() -> dict:
    return {"status": "ok"}


@app.post("/login")
def login(form: Login, response: Response) -> dict:
    if form.password != PASSWORD:
        raise HTTPException(401)
    response.set_cookie("token", TOKEN, httponly=True)
    return {"status": "ok"}


@app.post("/ask")
async def ask(question: Question, later: BackgroundTasks) -> dict:
    draft = [text async for text in compose(await prepare(question.query), streamed=False)]
    later.add_task(verify, question.query, draft)
    return {"response": "".join(draft) + DISCLAIMER, "status": "SUCCESS"}


@app.post("/ask-stream")
async def ask_stream(question: Question, later: BackgroundTasks) -> StreamingResponse:
    draft: list[str] = []

    async def events() -> AsyncIterator[str]:
        yield event("status", step="analyzing")
        async for text in compose(await prepare(question.query), streamed=True):
            draft.append(text)
            yield event("chunk", text=text)
        yield event("chunk", text=DISCLAIMER)
        yield event("done", status="SUCCESS")

    later.add_task(verify, question.query, draft)
    return StreamingResponse(events(), media_type="text/event-stream")


def consult(port: int, cookie: str, query: str) -> str:
    if MODE != "stream":
        return json.loads(send(port, "/ask", {"query": query}, cookie)[0])["response"]
    lines = send(port, "/ask-stream", {"query": query}, cookie)[0].splitlines()
    return "".join(
        json.loads(line[6:]).get("text", "") for line in lines if line.startswith("data: ")
    )


def main() -> None:
    queries = list(QUESTIONS.values())[: all_composing.parties]
    with served_asgi(app) as port, ThreadPoolExecutor(len(queries)) as clients:
        send(port, "/health")
        _, cookie = send(port, "/login", {"email": "client@example.com", "password": PASSWORD})
        answers = list(clients.map(lambda query: consult(port, cookie, query), queries))
    briefs = [prompt.user[0] for prompt in loopback.prompts if prompt.system == COMPOSER]
    report(
        answers=answers,
        composer_was_asked=sorted(
            brief.partition("[질문]\n")[2].partition("\n")[0] for brief in briefs
        ),
        composer_had_statute=all("고의 또는 과실" in brief for brief in briefs),
        lookups=loopback.lookups,
        model_calls=len(loopback.prompts),
    )


main()
