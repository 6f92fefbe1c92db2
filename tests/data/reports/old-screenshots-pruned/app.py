"""A browsing loop deliberately drops old screenshots from its own tool results in place, and
changes no words.
"""

from anthropic import Anthropic

from tests.support.raw_model import RawModel

PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="
)


def reply(n):
    call = {"type": "tool_use", "id": f"toolu_{n}", "name": "screenshot", "input": {}}
    return {
        "id": f"msg_{n}",
        "type": "message",
        "role": "assistant",
        "model": "claude-haiku-4-5",
        "content": [call if n < 7 else {"type": "text", "text": "등기부를 확인했습니다."}],
        "stop_reason": "tool_use" if n < 7 else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 50, "output_tokens": 9},
    }


tools = [{"name": "screenshot", "input_schema": {"type": "object", "properties": {}}}]
history, results = [{"role": "user", "content": "등기부 화면을 확인해 주세요."}], []
with RawModel(*map(reply, (1, 3, 5, 7))) as llm:
    client = Anthropic(base_url=llm.url, api_key="none")
    while True:
        for old in results[:-1]:
            old["content"] = [block for block in old["content"] if block["type"] != "image"]
        answer = client.messages.create(
            model="claude-haiku-4-5", max_tokens=99, tools=tools, messages=history
        )
        history.append(
            {
                "role": "assistant",
                "content": [b.model_dump(exclude_none=True) for b in answer.content],
            }
        )
        if answer.stop_reason != "tool_use":
            break
        image = {
            "type": "image",
            "source": {"type": "base64", "media_type": "image/png", "data": PNG},
        }
        content = [{"type": "text", "text": f"{len(results) + 1}쪽"}, image]
        results.append(
            {"type": "tool_result", "tool_use_id": answer.content[0].id, "content": content}
        )
        history.append({"role": "user", "content": [results[-1]]})
