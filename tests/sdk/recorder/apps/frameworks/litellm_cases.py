"""LiteLLM's asynchronous calls, which reach each provider by a client of its own."""

import os

# Read on import. Without the first two, LiteLLM downloads its tables.
os.environ.update(
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_TELEMETRY="False",
)

import litellm

from tests.sdk.recorder.apps.frameworks.script import ANSWER, ARTICLE, QUESTION, researching
from tests.support.cases import case
from tests.support.raw_model import RawModel, converse_frames

litellm.telemetry = False
SCHEMA = {"type": "object", "properties": {"law": {}, "article": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "get_article", "parameters": SCHEMA}}]


@case
async def litellm_anthropic():
    history = [{"role": "user", "content": QUESTION}]
    with researching() as llm:
        given = {"model": "anthropic/claude-haiku-4-5", "api_base": llm.url, "api_key": "scripted"}
        reply = (await litellm.acompletion(messages=history, tools=TOOLS, **given)).choices[0]
        result = {"role": "tool", "tool_call_id": reply.message.tool_calls[0].id}
        history += [reply.message, result | {"content": ARTICLE}]
        last = await litellm.acompletion(messages=history, tools=TOOLS, **given)
        return last.choices[0].message.content


@case
async def litellm_bedrock():
    events = [
        {"messageStart": {"role": "assistant"}},
        {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": ANSWER}}},
        {"messageStop": {"stopReason": "end_turn"}},
    ]
    with RawModel(converse_frames(events)) as llm:
        stream = await litellm.acompletion(
            model="bedrock/converse/amazon.nova-lite-v1:0",
            messages=[{"role": "user", "content": QUESTION}],
            stream=True,
            aws_bedrock_runtime_endpoint=llm.url,
            aws_region_name="us-east-1",
            aws_access_key_id="scripted",
            aws_secret_access_key="scripted",
        )
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])
