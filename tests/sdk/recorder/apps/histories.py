"""Plain apps whose message objects are reused, copied or made anew for each call."""

import threading

from openai import OpenAI

import lextrace
from tests.support.cases import case, run_cases
from tests.support.llm import Reply, ScriptedModel

KIM = "저는 보증 계약서에 서명하지 않았습니다. 연락처는 kim-only 입니다."
LEE = "저는 보증 계약서에 서명했습니다. 연락처는 lee-only 입니다."


def ask(llm, messages):
    client = OpenAI(**llm.openai)
    return client.chat.completions.create(model="m", messages=messages).choices[0].message.content


def said(role, content):
    return {"role": role, "content": content}


@case
def a_form_refilled_for_each_client():
    form, primed = said("user", ""), [said("assistant", "네."), said("user", "답하십시오.")]
    with ScriptedModel(Reply("민사 1팀", repeat=True)) as llm:
        for rest in ([], primed):
            for words in (KIM, LEE):
                form["content"] = f"접수 내용: {words}"
                ask(llm, [form, *rest])


@case
def a_form_that_heads_each_clients_own_history():
    form = said("user", KIM)
    with ScriptedModel(Reply("계약서 사본을 요구하십시오.", repeat=True)) as llm:
        ask(llm, [form])
        form["content"] = LEE
        ask(llm, [form, said("assistant", "보증 채무를 부담합니다."), said("user", "얼마입니까?")])


@case
def a_form_refilled_while_another_client_is_served():
    form, sent, refilled = said("user", ""), threading.Event(), threading.Event()

    def first(llm):
        with lextrace.consultation(KIM, user="kim"):
            form["content"] = KIM
            ask(llm, [form])
            sent.set()
            refilled.wait(30)

    with ScriptedModel(Reply("민사 1팀", repeat=True)) as llm:
        (thread := threading.Thread(target=first, args=[llm])).start()
        sent.wait(30)
        with lextrace.consultation(LEE, user="lee"):
            form["content"] = LEE
            refilled.set()
            thread.join()
            ask(llm, [form])


@case
def fresh_dicts_edited_between_two_turns():
    with ScriptedModel(
        Reply("보증이 성립하지 않았다고 다툴 수 있습니다."), Reply("됩니다.")
    ) as llm:
        reply = ask(llm, [said("user", KIM)])
        edited = KIM.replace("하지 않았", "했")
        ask(llm, [said("user", edited), said("assistant", reply), said("user", "기한은요?")])


@case
def a_shared_list_edited_behind_shallow_copies():
    history = [said("user", [{"type": "text", "text": KIM}])]
    with ScriptedModel(Reply("네.", repeat=True)) as llm:
        history.append(said("assistant", ask(llm, [dict(message) for message in history])))
        history[0]["content"].append({"type": "text", "text": "의뢰인의 과실이 큼"})
        ask(llm, [dict(message) for message in [*history, said("user", "기한은요?")]])


run_cases()
