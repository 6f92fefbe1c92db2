"""A legal service in plain code, on FastAPI and the openai SDK. It knows nothing of lextrace."""

import asyncio
import json
from collections.abc import AsyncIterator

import httpx
import openai
from fastapi import BackgroundTasks, FastAPI
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

CLASSIFIER = "상담을 분류하고 담당 분야와 찾아볼 민법 조문을 JSON으로 답하십시오."
SPECIALIST = "당신은 {} 담당입니다. 쟁점을 한 문장으로 적으십시오."
COMPOSER = "당신은 법률 상담사입니다. 주어진 법령과 의견만으로 답하십시오."
VERIFIER = "답변이 법령에 맞는지 검증하고 JSON으로 답하십시오."
DISCLAIMER = "\n\n※ 이 답변은 법률 자문이 아닌 일반 정보입니다."


class Question(BaseModel):
    query: str


def build(model_url: str, model: str, law_url: str, *, faulty: bool) -> FastAPI:
    app = FastAPI()
    client = openai.AsyncOpenAI(base_url=model_url, api_key="scripted")
    law = httpx.AsyncClient(base_url=law_url)

    async def stream_model(system: str, prompt: str) -> AsyncIterator[str]:
        chunks = await client.chat.completions.create(
            model=model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            stream=True,
            stream_options={"include_usage": True},
        )
        async for chunk in chunks:
            if chunk.choices and (text := chunk.choices[0].delta.content):
                yield text

    async def ask_model(system: str, prompt: str) -> str:
        return "".join([text async for text in stream_model(system, prompt)])

    async def classify(query: str) -> tuple[list[str], int]:
        plan = json.loads(await ask_model(CLASSIFIER, f"상담: {query}"))
        return plan["fields"], plan["article"]

    async def fetch_statute(article: int) -> str:
        asked = {"OC": "example", "target": "law", "LM": "민법", "JO": f"{article:04}00"}
        reply = await law.get("/DRF/lawService.do", params=asked)
        return f"민법 {reply.json()['법령']['조문']['조문단위'][0]['조문내용']}"

    async def deliberate(field: str, query: str) -> str:
        return await ask_model(SPECIALIST.format(field), f"의뢰인의 말: {query}")

    def tidy(query: str) -> str:
        """The planted fault: a rewrite that is meant to shorten the question drops a negation."""
        return query.replace("하지 않았습니다", "했습니다") if faulty else query

    async def compose(query: str, statute: str, opinions: list[str]) -> AsyncIterator[str]:
        advice = "\n".join(opinions)
        brief = f"[참고 법령]\n{statute}\n\n[담당자 의견]\n{advice}\n\n[질문]\n{tidy(query)}"
        async for text in stream_model(COMPOSER, brief):
            yield text

    async def verify(draft: list[str]) -> None:
        await ask_model(VERIFIER, f"답변: {''.join(draft)}")

    @app.post("/ask")
    async def ask(question: Question, later: BackgroundTasks) -> StreamingResponse:
        fields, article = await classify(question.query)
        statute = await fetch_statute(article)
        opinions = await asyncio.gather(*(deliberate(field, question.query) for field in fields))
        draft: list[str] = []

        async def events() -> AsyncIterator[str]:
            async for text in compose(question.query, statute, opinions):
                draft.append(text)
                yield f"data: {json.dumps({'text': text})}\n\n"
            yield f"data: {json.dumps({'text': DISCLAIMER})}\n\n"

        later.add_task(verify, draft)
        return StreamingResponse(events(), media_type="text/event-stream")

    return app
