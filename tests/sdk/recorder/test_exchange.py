"""A reply is recorded however its bytes are framed, and an odd chunk loses no other."""

import json

import pytest

from lextrace._providers import protocols
from lextrace.recorder._calls.bare_calls import begin_exchange
from lextrace.recorder._hooks.http import Tap
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._settings import Settings

REQUEST = {"model": "m", "tools": [{"name": "get_article", "parameters": {}}]}


def chunk(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


def call(arguments, id="a"):
    function = {"name": "get_article", "arguments": arguments}
    return chunk(tool_calls=[{"index": 0, "id": id, "function": function}])


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()


@pytest.fixture
def record(tmp_path):
    pipeline, spans = Pipeline(Settings(out=tmp_path / "spans.jsonl")), []
    pipeline.diversion = spans.append

    def recorded(*pieces, kind="text/event-stream"):
        tap = Tap(*begin_exchange(pipeline, protocols.CHAT, REQUEST, None))
        tap.exchange.answered(200, {"content-type": kind})
        for piece in pieces:
            tap.receive(piece)
        tap.finish(None)
        return spans.pop().attributes

    return recorded


def parts(attributes):
    [message] = json.loads(attributes["gen_ai.output.messages"])
    return [part.get("content") or part["arguments"] for part in message["parts"]]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_any_line_end_and_any_cut_give_the_same_text(record, mark, line_end):
    two_lines = stream(chunk("stop", content="제750조")).replace(b"[", b"\ndata: [")
    body = mark + (stream(chunk(content="민법 ")) + two_lines).replace(b"\n", line_end)
    for cut in range(len(body)):
        assert parts(record(body[:cut], b"", body[cut:])) == ["민법 제750조"]


@pytest.mark.parametrize(
    "odd",
    [{"choices": 1}, {**chunk(), "usage": json.loads('{"a":' * 150 + "1" + "}" * 150)}],
    ids=["wrong type", "too deep"],
)
def test_an_unreadable_chunk_loses_no_other_and_no_call_is_judged(record, caplog, odd):
    first, last = chunk(content="민법 "), chunk("tool_calls", content="제750조")
    attributes = record(stream(first, call('{"article":75'), odd, odd, last))
    assert parts(attributes)[0] == "민법 제750조"
    assert len(json.loads(attributes["lextrace.chunks"])["sizes"]) == 3
    assert "lextrace.verdict" not in attributes
    assert caplog.text.count("could not read part of a reply") == 1
    assert record(stream(first, call('{"article":75'), last))["lextrace.verdict"] == "refuse"


def test_a_chunk_that_nests_past_the_parsers_limit_loses_no_other(record):
    body = b"data: " + b"[" * 5000 + b"\n\n" + stream(chunk("stop", content="민법"))
    assert parts(record(body)) == ["민법"]


def test_a_misshapen_body_still_gives_a_span(record, caplog):
    attributes = record(b'{"choices": 1}', kind="application/json")
    assert (attributes["gen_ai.request.model"], parts(attributes)) == ("m", [])
    assert "could not read part of a reply (TypeError)" in caplog.text


def test_a_call_whose_id_is_no_text_loses_no_other_part(record):
    attributes = record(stream(call("{}", id=["a"]), chunk("tool_calls", content="민법")))
    assert parts(attributes)[0] == "민법"


def test_token_details_of_the_wrong_type_lose_no_count(record):
    usage = {"prompt_tokens": 5, "completion_tokens": 7, "prompt_tokens_details": [1]}
    attributes = record(stream({**chunk("stop", content="민법"), "usage": usage}))
    assert [attributes[f"gen_ai.usage.{side}_tokens"] for side in ("input", "output")] == [5, 7]
