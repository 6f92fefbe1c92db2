import asyncio
import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessageChunk

from lextrace.envelope import Metadata, use_metadata
from lextrace.streams import Assembler, ToolCallDelta, assemble
from tests.support import wire
from tests.support.guard_events import guard_events
from tests.support.llm import Call, Reply
from tests.support.streams import calls_of, chat, fragment

TEXT = st.text('가𠮷a"\\{}[],: \n', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 9999) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
CALLS = st.lists(
    st.tuples(st.sampled_from(["get", "get_article"]), st.dictionaries(TEXT, VALUES, max_size=3)),
    max_size=3,
)
PROTOCOLS = st.sampled_from([*wire.FORMATS, "langchain"])


def as_langchain(chunk):
    choice = next(iter(chunk["choices"]), {"delta": {}, "finish_reason": None})
    pieces = [
        {"index": p["index"], "id": p.get("id"), "name": p["function"].get("name")}
        | {"args": p["function"]["arguments"]}
        for p in choice["delta"].get("tool_calls", ())
    ]
    return AIMessageChunk(
        content=choice["delta"].get("content", ""),
        tool_call_chunks=pieces,
        response_metadata={"finish_reason": choice["finish_reason"]},
    )


def stream(protocol, text, calls, escaped, random):
    """Cut anywhere that JavaScript could, between the halves of a character too."""

    class CutAtRandom(Reply):
        def cut(self, whole):
            units = whole.encode("utf-16-le")
            cuts = [at for at in range(2, len(units), 2) if random.random() < 0.3]
            spans = zip([0, *cuts], [*cuts, len(units)], strict=True)
            return [units[a:b].decode("utf-16-le", "surrogatepass") for a, b in spans]

    scripted = [Call(name, json.dumps(args, ensure_ascii=escaped)) for name, args in calls]
    _, chunks = wire.FORMATS.get(protocol, wire.chat)(CutAtRandom(text, scripted), 1, "m")
    return list(map(as_langchain, chunks)) if protocol == "langchain" else chunks


STREAMS = given(PROTOCOLS, TEXT, CALLS, st.booleans(), st.randoms(use_true_random=True))


@STREAMS
def test_however_a_stream_is_cut_the_result_is_the_same(protocol, text, calls, escaped, random):
    assembler = Assembler(protocol)
    passed = assembler.watch(stream(protocol, text, calls, escaped, random))
    assert "".join(chunk.text for chunk in passed) == text
    result = assembler.finish()
    assert (result.text, calls_of(result), result.refused) == (text, calls, [])
    assert set(result.faults) <= {"split_surrogate"}


@STREAMS
def test_no_truncation_releases_a_different_call(protocol, text, calls, escaped, random):
    assembler = Assembler(protocol)
    for _ in assembler.watch(stream(protocol, text, calls, escaped, random)):
        for call in assembler.result().tool_calls:
            assert (call.name, call.arguments) == calls[call.call]


def test_text_is_passed_on_before_the_next_chunk_is_asked_for():
    def source():
        yield chat(content="민법")
        raise AssertionError("read ahead")

    assert next(Assembler().watch(source())).text == "민법"


def test_every_chunk_carries_the_context_itself():
    context = Metadata(correlation_id="c1")
    chunks = [chat(content="네"), fragment("{}", 3, "a", "list_laws"), {"choices": []}]

    async def source():
        for chunk in chunks:
            yield chunk

    async def watch(assembler):
        return [chunk async for chunk in assembler.awatch(source())]

    with use_metadata(context):
        assembler = Assembler()
    passed = asyncio.run(watch(assembler))
    assert all(each.metadata is context for each in [*passed, assembler.finish()])
    assert all(each.raw is chunk for each, chunk in zip(passed, chunks, strict=True))
    assert passed[1].deltas == (ToolCallDelta(0, 3, "a", "list_laws", "{}"),)


def test_only_finish_reports_and_it_does_so_once():
    assembler = Assembler()
    assembler.feed(fragment('{"article":75', id="a", name="get_article"))
    with guard_events() as events:
        assembler.result()
        assembler.finish()
        message = assembler.finish().refused[0].message
        assemble([chat("stop", content="네.")])
    assert events == [
        {
            "name": "stream",
            "action": "refused",
            "tool": "get_article",
            "call_id": "a",
            "reason": "truncated",
            "arguments": '{"article":75',
            "message": message,
        }
    ]
    with pytest.raises(ValueError, match="finished"):
        assembler.feed(chat())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], "openai"), "use one of openai-chat"),
        (([chat()], "anthropic-messages"), "the chunks are 'openai-chat'"),
        ((['data: {"choices": []}'],), "not a str"),
        (([], None, [{"name": "get_article"}]), "maps each name"),
    ],
)
def test_misuse_names_its_cause(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        assemble(*arguments)


def test_the_guards_load_no_framework():
    program = "import sys, lextrace.streams, lextrace.tools; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"langchain_core", "mcp", "openai", "pydantic", "jsonschema"}.isdisjoint(loaded)


def test_a_field_of_the_wrong_type_is_named_as_the_cause():
    with pytest.raises(TypeError, match="a chunk's field has the wrong type"):
        assemble([{"choices": 1}])
