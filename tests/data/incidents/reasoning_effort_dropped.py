"""Reasoning effort goes out on the wire; langchain-anthropic 1.7.6 leaves it out of the traced
parameters.
"""

from gateway import CLAUDE, Gateway, Reply, report
from langchain_anthropic import ChatAnthropic
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

tracer = RunCollectorCallbackHandler()

with Gateway(Reply("민법 제398조에 따라 감액될 수 있습니다.")) as gateway:
    model = ChatAnthropic(
        model=CLAUDE, max_tokens=1024, reasoning_effort="low", **gateway.anthropic
    )
    model.invoke("계약금의 열 배인 위약금 조항은 유효합니까?", {"callbacks": [tracer]})

traced = tracer.traced_runs[0].extra["invocation_params"].get("output_config") or {}
report(
    effort_sent=gateway.requests[0].body["output_config"]["effort"],
    effort_traced=traced.get("effort"),
)
