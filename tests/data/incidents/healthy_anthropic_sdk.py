"""Plain anthropic SDK: two streamed turns, with the SDK's own accumulation of the final message."""

from anthropic import Anthropic
from anthropic.types import MessageParam
from gateway import CLAUDE, Gateway, Reply, report

history: list[MessageParam] = []
answers: list[str] = []

with Gateway(
    Reply("내용증명으로 반환을 요구하십시오."), Reply("소액사건으로 소를 제기할 수 있습니다.")
) as gateway:
    client = Anthropic(**gateway.anthropic)
    for question in ("중고 거래 대금을 돌려받지 못했습니다.", "그래도 답이 없으면요?"):
        history.append({"role": "user", "content": question})
        with client.messages.stream(model=CLAUDE, max_tokens=1024, messages=history) as stream:
            answers.append("".join(stream.text_stream))
            message = stream.get_final_message()
        history.append({"role": "assistant", "content": message.content})

first, second = (request.body["messages"] for request in gateway.requests)
report(
    history_changed=first != second[: len(first)],
    answers=answers,
    output_tokens=message.usage.output_tokens,
    stop_reason=message.stop_reason,
)
