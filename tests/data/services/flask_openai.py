"""A chat service on Flask and the openai SDK. Its history is dataclasses, rendered to fresh dicts
for each call.
"""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass

from flask import Flask, request
from loopback import MODEL_KEY, Loopback, Prompt, Reply, chosen_mode, report, send, served_wsgi
from openai import OpenAI

MODE = chosen_mode("healthy", "edited", "template")
MODEL = "gpt-4o-mini"
SYSTEM = {"role": "system", "content": "당신은 계약 분쟁을 상담합니다."}
FOLLOW_UP = "정리한 쟁점을 바탕으로 의뢰인에게 조언하십시오."
TEMPLATE = "다음은 새 의뢰인의 접수 내용입니다. 어느 부서가 맡을지 안내하십시오.\n접수 내용: {}"

STATEMENT = "저는 보증 계약서에 서명하지 않았습니다. 그래도 빚을 갚아야 하나요?"
SECOND_TURN = "채권자가 계속 전화를 합니다. 어떻게 대응할까요?"
CLIENTS = {
    "저는 보증 계약서에 서명하지 않았습니다.": "보증 부인 사건은 민사 1팀이 맡습니다.",
    "저는 보증 계약서에 서명했습니다.": "보증 채무 사건은 민사 2팀이 맡습니다.",
    "저는 임대차 계약서에 서명하지 않았습니다.": "임대차 사건은 부동산팀이 맡습니다.",
}


def script(prompt: Prompt) -> Reply:
    if MODE == "template":
        return Reply(CLIENTS[prompt.user[-1].removeprefix(TEMPLATE.format(""))])
    if prompt.user[-1] == STATEMENT:
        return Reply("쟁점은 보증의 성립 여부입니다.")
    if prompt.user[-1] == SECOND_TURN:
        return Reply("쟁점은 추심 방법이 적법한지입니다.")
    if SECOND_TURN in prompt.user:
        return Reply("통화를 녹음하고 내용증명으로 입장을 밝히십시오.")
    return Reply("채권자에게 계약서 사본을 요구하여 서명을 확인하십시오.")


@dataclass
class Turn:
    role: str
    content: str


loopback = Loopback(script)
client = OpenAI(base_url=f"{loopback.url}/v1", api_key=MODEL_KEY)
histories: defaultdict[str, list[Turn]] = defaultdict(list)
intake_form = {"role": "user", "content": ""}
app = Flask(__name__)


def render(history: list[Turn]) -> list:
    return [dict(SYSTEM), *map(asdict, history)]


def find_issues(history: list[Turn]) -> str:
    return (
        client.chat.completions.create(model=MODEL, messages=render(history))
        .choices[0]
        .message.content
    )


def advise(history: list[Turn]) -> str:
    return (
        client.chat.completions.create(model=MODEL, messages=render(history))
        .choices[0]
        .message.content
    )


def simplify(turn: Turn) -> None:
    """The planted fault."""
    turn.content = turn.content.replace("서명하지 않았습니다", "서명했습니다")


def assign_team(statement: str) -> str:
    intake_form["content"] = TEMPLATE.format(statement)
    return (
        client.chat.completions.create(model=MODEL, messages=[SYSTEM, intake_form])
        .choices[0]
        .message.content
    )


@app.post("/chat/<matter>")
def chat(matter: str) -> dict:
    history = histories[matter]
    statement = Turn("user", request.json["message"])
    history.append(statement)
    history.append(Turn("assistant", find_issues(history)))
    if MODE == "edited":
        simplify(statement)
    history.append(Turn("user", FOLLOW_UP))
    history.append(Turn("assistant", advise(history)))
    return {"reply": history[-1].content}


@app.post("/intake")
def intake() -> dict:
    return {"reply": assign_team(request.json["message"])}


def main() -> None:
    path, messages = {
        "healthy": ("/chat/2026-0412", [STATEMENT, SECOND_TURN]),
        "edited": ("/chat/2026-0413", [STATEMENT]),
        "template": ("/intake", list(CLIENTS)),
    }[MODE]
    with served_wsgi(app) as port:
        answers = [
            json.loads(send(port, path, {"message": message})[0])["reply"] for message in messages
        ]
    report(answers=answers, statements_sent=[prompt.user[0] for prompt in loopback.prompts])


main()
