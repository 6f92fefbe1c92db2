"""A gateway appends its tool list to the caller's shared system content on every turn, so turn N
sends N copies.
"""

from openai import OpenAI

from tests.support.raw_model import RawModel


def completion(n):
    message = {"role": "assistant", "content": f"계약서를 먼저 확인하십시오. ({n})"}
    return {
        "id": f"chatcmpl-{n}",
        "object": "chat.completion",
        "created": 1,
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 30, "completion_tokens": 9, "total_tokens": 39},
    }


def through_gateway(client, history):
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
with RawModel(*map(completion, (2, 4, 6))) as llm:
    client = OpenAI(base_url=llm.url, api_key="none")
    for words in [
        "보증금을 돌려받지 못했습니다.",
        "소송을 하면 얼마나 걸립니까?",
        "비용은 누가 냅니까?",
    ]:
        history.append({"role": "user", "content": words})
        history.append({"role": "assistant", "content": through_gateway(client, history)})
assert len(history[0]["content"]) == 4
