"""Bedrock, through boto3 and through Anthropic's SDK."""

import json
from contextlib import suppress

import anthropic
import boto3
from botocore.exceptions import EventStreamError

from tests.sdk.recorder.apps.frameworks.script import ANSWER, ARTICLE, QUESTION
from tests.support import wire
from tests.support.cases import case
from tests.support.llm import Reply
from tests.support.raw_model import RawModel, converse_frames, invoke_frames

MODEL = "anthropic.claude-haiku-4-5-v1:0"
ASKED = [{"role": "user", "content": [{"text": QUESTION}]}]
MESSAGE, EVENTS = wire.anthropic(Reply(ANSWER), 1, "claude-haiku-4-5")
REQUEST = {"max_tokens": 9, "messages": [{"role": "user", "content": QUESTION}]}
USAGE = {"inputTokens": 42, "outputTokens": 17, "totalTokens": 59}
SCHEMA = {"type": "object", "properties": {"article": {"type": "integer"}}}
TOOLS = {"tools": [{"toolSpec": {"name": "get_article", "inputSchema": {"json": SCHEMA}}}]}
USE = {"toolUseId": "t1", "name": "get_article"}
# With keys given, botocore looks for none elsewhere.
SESSION = boto3.Session("scripted", "scripted", region_name="us-east-1")


def runtime(llm):
    return SESSION.client("bedrock-runtime", endpoint_url=llm.url)


def calling(arguments, reason):
    delta = {"toolUse": {"input": arguments}}
    return converse_frames(
        [
            {"messageStart": {"role": "assistant"}},
            {"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": USE}}},
            {"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}},
            {"contentBlockStop": {"contentBlockIndex": 0}},
            {"messageStop": {"stopReason": reason}},
            {"metadata": {"usage": USAGE}},
        ]
    )


@case
def bedrock_converse():
    message = {"role": "assistant", "content": [{"text": ANSWER}]}
    whole = {"output": {"message": message}, "stopReason": "end_turn", "usage": USAGE}
    with RawModel(calling('{"article": 750}', "tool_use"), whole) as llm:
        client, given = runtime(llm), {"modelId": MODEL, "toolConfig": TOOLS}
        list(client.converse_stream(messages=ASKED, **given)["stream"])
        result = {"toolResult": {"toolUseId": "t1", "content": [{"text": ARTICLE}]}}
        history = [
            *ASKED,
            {"role": "assistant", "content": [{"toolUse": USE | {"input": {"article": 750}}}]},
            {"role": "user", "content": [result]},
        ]
        return client.converse(messages=history, **given)["output"]["message"]["content"][0]["text"]


@case
def bedrock_cut_call():
    with RawModel(calling('{"article": 75', "max_tokens")) as llm:
        stream = runtime(llm).converse_stream(modelId=MODEL, messages=ASKED, toolConfig=TOOLS)
        return list(stream["stream"])


@case
def bedrock_stream_fails():
    frames = converse_frames([{"throttlingException": {"message": "Slow down."}}])
    with RawModel(frames) as llm, suppress(EventStreamError):
        list(runtime(llm).converse_stream(modelId=MODEL, messages=ASKED)["stream"])


def invoking(method):
    body = json.dumps(REQUEST | {"anthropic_version": "bedrock-2023-05-31"})
    return method(modelId=MODEL, body=body)["body"]


@case
def bedrock_invoke():
    with RawModel(MESSAGE) as llm:
        return json.load(invoking(runtime(llm).invoke_model))["content"][0]["text"]


@case
def bedrock_invoke_stream():
    with RawModel(invoke_frames(EVENTS)) as llm:
        stream = invoking(runtime(llm).invoke_model_with_response_stream)
        events = [json.loads(event["chunk"]["bytes"]) for event in stream]
        return "".join(event.get("delta", {}).get("text", "") for event in events)


def claude(llm):
    keys = {"aws_access_key": "scripted", "aws_secret_key": "scripted"}
    return anthropic.AnthropicBedrock(base_url=llm.url, aws_region="us-east-1", **keys)


@case
def anthropic_bedrock():
    with RawModel(MESSAGE) as llm:
        return claude(llm).messages.create(model=MODEL, **REQUEST).content[0].text


@case
def anthropic_bedrock_stream():
    with (
        RawModel(invoke_frames(EVENTS)) as llm,
        claude(llm).messages.stream(model=MODEL, **REQUEST) as stream,
    ):
        return stream.get_final_text()
