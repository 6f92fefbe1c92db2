"""A gateway sends the finish reason twice, and ChatOpenAI's merge garbles the finish reason and the
model's name.
"""

from langchain_openai import ChatOpenAI

from tests.support.raw_model import RawModel


def chunk(delta, finish=None, **more):
    return {
        "id": "gen-1",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "gpt-4o-mini",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
        **more,
    }


usage = {"prompt_tokens": 20, "completion_tokens": 8, "total_tokens": 28}
chunks = [
    chunk({"role": "assistant", "content": "청구할 수 있으나 다만"}),
    chunk({"content": ""}, "length"),
    chunk({"content": ""}, "length", usage=usage),
]


with RawModel(chunks) as llm:
    model = ChatOpenAI(
        model="gpt-4o-mini", base_url=llm.url, api_key="none", streaming=True, stream_usage=True
    )
    print(model.invoke("보증금을 청구할 수 있습니까?").response_metadata)
