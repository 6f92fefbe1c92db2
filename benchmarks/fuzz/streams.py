"""Targets: providers' event streams."""

import json
import os
import random
import re
import traceback
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from basis import require
from damage import damaged, dumps, encoded, reshaped

from lextrace._providers import protocols
from lextrace.recorder._calls.bare_calls import begin_exchange
from lextrace.recorder._hooks.http import Tap
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._settings import Settings
from lextrace.streams import assemble


def chat_events():
    def event(finish=None, **delta):
        return {"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def call(text, id=None, name=None):
        function = {"name": name, "arguments": text}
        return event(tool_calls=[{"index": 0, "id": id, "function": function}])

    return [
        *(event(content=text) for text in ("민법 ", "제750조", " 😀")),
        *(call("", "a", "get_article"), call('{"article":75'), call("0}"), event("tool_calls")),
        {"choices": [], "usage": {"prompt_tokens": 5, "completion_tokens": 7}},
    ]


def responses_events():
    item = {"type": "function_call", "id": "i", "call_id": "a", "name": "get_article"}
    done = {**item, "arguments": '{"article":750}', "status": "completed"}
    response = {"id": "r", "status": "completed", "output": [done], "usage": {"input_tokens": 5}}
    events = {
        "output_text.delta": {"delta": "민법"},
        "output_item.added": {"output_index": 0, "item": item},
        "function_call_arguments.delta": {"item_id": "i", "delta": done["arguments"]},
        "output_item.done": {"output_index": 0, "item": done},
        "completed": {"response": response},
    }
    return [{"type": f"response.{kind}", **event} for kind, event in events.items()]


def anthropic_events():
    block = {"type": "tool_use", "id": "a", "name": "get_article", "input": {}}
    part = {"type": "input_json_delta", "partial_json": '{"article":750}'}
    return [
        {"type": "message_start", "message": {"id": "m", "usage": {"input_tokens": 5}}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "법"}},
        {"type": "content_block_start", "index": 1, "content_block": block},
        {"type": "content_block_delta", "index": 1, "delta": part},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ]


def gemini_events():
    def event(part, **more):
        return {"candidates": [{"content": {"parts": [part]}, **more}], "responseId": "r"}

    partial = {"jsonPath": "$.article", "numberValue": 750}
    return [
        event({"text": "민법"}) | {"usageMetadata": {"promptTokenCount": 5}},
        event({"functionCall": {"name": "get_article", "args": {"a": 1}, "willContinue": True}}),
        event({"functionCall": {"partialArgs": [partial]}}, finishReason="STOP"),
    ]


class Streams:
    """The recorder reads an event stream as its specification does, wherever the bytes are cut."""

    SEEDS = (
        (protocols.CHAT, chat_events()),
        (protocols.RESPONSES, responses_events()),
        (protocols.ANTHROPIC, anthropic_events()),
        (protocols.GEMINI, gemini_events()),
    )

    def __init__(self, options, scratch):
        self.pipeline = Pipeline(Settings(out=Path(os.devnull)))
        self.spans = []
        self.pipeline.diversion = self.spans.append

    def make(self, rng):
        number = rng.randrange(len(self.SEEDS))
        events = self.SEEDS[number][1]
        if rng.random() < 0.3:
            events = rng.choices(events, k=len(events))
        events = [reshaped(rng, event, rng.random() < 0.15) for event in events]
        opening = rng.choice(("data: ", "data:", "event: e\ndata: ", ": ping\n\ndata: "))
        text = "".join(f"{opening}{dumps(event)}\n\n" for event in events)
        text = rng.choice(("", "", "", "\ufeff")) + text + rng.choice(("", "data: [DONE]\n\n"))
        data = encoded(text.replace("\n", rng.choice(("\n", "\n", "\r\n", "\r"))))
        return b"%d" % number + (damaged(rng, data) if rng.random() < 0.3 else data)

    def run(self, data):
        protocol, body, rng = self.SEEDS[int(data[:1])][0], data[1:], random.Random(data)
        whole, assembly = self.record(protocol, [body])
        for count in (3, min(len(body), 400)):
            cuts = [0, *sorted(rng.choices(range(len(body) + 1), k=count)), len(body)]
            cut, _ = self.record(protocol, [body[a:b] for a, b in pairwise(cuts)])
            require(cut == whole, "other cuts give the same span")
        if assembly:
            expected = assemble(self.events(body), protocol.name, metadata={})
            require(assembly.text == expected.text, "the text is that of the events")
            require(assembly.verdict == expected.verdict, "the verdict is that of the events")

    def record(self, protocol, pieces):
        tools = [{"name": "get_article", "parameters": {"required": ["article"]}}]
        request = {"model": "m", "stream": True, "tools": tools}
        tap = Tap(*begin_exchange(self.pipeline, protocol, request, None))
        tap.exchange.answered(200, {"content-type": "text/event-stream"})
        try:
            for piece in pieces:
                tap.receive(piece)
        finally:
            tap.finish(None)
        attributes, reply = dict(self.spans.pop().attributes), tap.exchange.reply
        chunks = re.sub(r'"times":\[.*?\]', "", attributes.pop("lextrace.chunks", ""))
        return repr((attributes, chunks)), reply.whole and reply.assembler.result()

    @staticmethod
    def events(body):
        data = []
        text = body.decode("utf-8-sig", "replace")
        for line in [*re.split(r"\r\n|\r|\n", text), ""]:
            if line.startswith("data:"):
                data.append(line[5:].removeprefix(" "))
            elif not line:
                with suppress(ValueError, RecursionError):
                    if isinstance(event := json.loads("\n".join(data), strict=False), dict):
                        yield event
                data = []


class Assembler(Streams):
    """A chunk is read, or refused with an error that the assembler itself words."""

    def run(self, data):
        try:
            assemble(self.events(data[1:]), tools={"get_article": {"required": ["article"]}})
        except (TypeError, ValueError) as error:
            if not traceback.extract_tb(error.__traceback__)[-1].filename.endswith("assembler.py"):
                raise
