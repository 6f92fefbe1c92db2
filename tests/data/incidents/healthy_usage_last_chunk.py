"""Usage arrives only in the last chunk, which has no choices, and reaches the summed message."""

from functools import reduce
from operator import add

from gateway import GPT, Gateway, Reply, report
from langchain_openai import ChatOpenAI

with Gateway(Reply("판결서가 송달된 날부터 2주 이내입니다.")) as gateway:
    model = ChatOpenAI(model=GPT, stream_usage=True, **gateway.openai)
    chunks = list(model.stream("민사 항소 기간은 얼마입니까?"))

message = reduce(add, chunks)
report(
    answer=message.text,
    chunks_with_usage=sum(chunk.usage_metadata is not None for chunk in chunks),
    total_tokens=message.usage_metadata["total_tokens"],
    model=message.response_metadata["model_name"],
)
