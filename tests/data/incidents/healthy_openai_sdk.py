"""Plain openai SDK: one history list grows after each call, through a tool round trip."""

import json
from typing import Any

from gateway import GPT, Call, Gateway, Reply, report
from openai import OpenAI

SCHEMA = {"type": "object", "properties": {"article": {"type": "integer"}}, "required": ["article"]}
TOOLS: list[Any] = [
    {"type": "function", "function": {"name": "lookup_civil_act", "parameters": SCHEMA}}
]
history: list[Any] = []
received: list[dict[str, int]] = []

with Gateway(
    Reply(calls=[Call("lookup_civil_act", {"article": 750})]),
    Reply("민법 제750조가 근거입니다."),
    Reply("위자료도 청구할 수 있습니다."),
) as gateway:
    client = OpenAI(**gateway.openai)
    for question in ("폭행 치료비를 받을 근거는?", "위자료는요?"):
        history.append({"role": "user", "content": question})
        while True:
            message = (
                client.chat.completions.create(model=GPT, messages=history, tools=TOOLS)
                .choices[0]
                .message
            )
            history.append(message)
            if not message.tool_calls:
                break
            for call in message.tool_calls:
                assert call.type == "function"
                received.append(json.loads(call.function.arguments))
                history.append(
                    {"role": "tool", "tool_call_id": call.id, "content": "불법행위의 내용"}
                )

sent = [request.body["messages"] for request in gateway.requests]
report(
    history_changed=any(messages != sent[-1][: len(messages)] for messages in sent),
    messages_sent=[len(messages) for messages in sent],
    tool_received=received,
)
