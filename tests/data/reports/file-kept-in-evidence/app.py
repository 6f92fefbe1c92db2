"""A tool result's blocks are changed in place, and its image should stay out of the recording."""

import base64
import random

from anthropic import Anthropic

from tests.support.raw_model import RawModel

DATA = base64.b64encode(random.Random(1).randbytes(30_000)).decode()
answer = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "model": "claude-haiku-4-5",
    "content": [{"type": "text", "text": "확인했습니다."}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 50, "output_tokens": 9},
}
file = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
result = {
    "type": "tool_result",
    "tool_use_id": "toolu_1",
    "content": [{"type": "text", "text": "보증금 5천만 원"}, file],
}
history = [
    {"role": "user", "content": "계약서를 확인해 주세요."},
    {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "toolu_1", "name": "scan", "input": {}}],
    },
    {"role": "user", "content": [result]},
]
with RawModel(answer, answer) as llm:
    client = Anthropic(base_url=llm.url, api_key="none")
    client.messages.create(model="claude-haiku-4-5", max_tokens=99, messages=history)
    result["content"].append({"type": "text", "text": "위조로 보입니다."})
    client.messages.create(model="claude-haiku-4-5", max_tokens=99, messages=history)
