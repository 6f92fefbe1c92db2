"""A v3 stream through a LangSmith-style gateway; langchain-core 1.7.0 keeps its metadata out of the
trace.
"""

import json

from gateway import GPT, Gateway, Reply, report
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langchain_openai import ChatOpenAI

ROUTING = {"provider": "openai", "model": "gpt-4.1-mini-2025-04-14", "region": "ap-northeast-2"}
reply = Reply(
    "손해와 가해자를 안 날부터 3년입니다.",
    headers={"X-LangSmith-Gateway-Metadata": json.dumps(ROUTING)},
)
tracer = RunCollectorCallbackHandler()

# The header is read only when the key has the gateway's prefix.
with Gateway(reply, api_key="lsv2_not-a-real-key") as gateway:
    model = ChatOpenAI(model=GPT, **gateway.openai)
    stream = model.stream_events(
        "불법행위 손해배상의 소멸시효는?", {"callbacks": [tracer]}, version="v3"
    )
    answer = "".join(stream.text)
    message = stream.output

report(
    answer=answer,
    gateway_metadata_traced=tracer.traced_runs[0].metadata.get("ls_gateway_info") == ROUTING,
    gateway_metadata_on_message="lc_gateway_metadata" in message.response_metadata,
)
