"""Mistral's reasoning models stream delta.content as a list of thinking and text blocks."""

import json

from lextrace.streams import assemble


def chunk(delta, finish=None):
    return {
        "id": "m1",
        "model": "magistral-medium-2509",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
    }


def thinking(text):
    return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}


call = {
    "index": 0,
    "id": "a1b2c3d4e",
    "function": {"name": "get_article", "arguments": '{"article": 618}'},
}
chunks = [
    chunk({"role": "assistant", "content": ""}),
    chunk({"content": [thinking("조문이 ")]}),
    chunk({"content": [thinking("필요하다."), {"type": "text", "text": "찾아"}]}),
    chunk({"content": "보겠습니다."}),
    chunk({"tool_calls": [call]}, "tool_calls"),
]
result = assemble(chunks, protocol="openai-chat")
got = {
    "text": result.text,
    "reasoning": result.reasoning,
    "arguments": [c.arguments for c in result.tool_calls],
}
print(json.dumps(got))
assert got == {
    "text": "찾아보겠습니다.",
    "reasoning": "조문이 필요하다.",
    "arguments": [{"article": 618}],
}
