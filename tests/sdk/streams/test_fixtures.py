import copy
import json

from lextrace.streams import assemble
from tests.support.streams import TOOLS, calls_of


def test_every_stream_gives_its_expected_result(data):
    paths = sorted((data / "streams").glob("*.json"))
    assert paths
    for path in paths:
        fixture = json.loads(path.read_text(encoding="utf-8"))
        chunks, expect = fixture["chunks"], fixture["expect"]
        before = copy.deepcopy(chunks)
        result = assemble(chunks, protocol=fixture["protocol"], tools=TOOLS)
        calls = [(call["name"], call["arguments"]) for call in expect["tool_calls"]]
        assert result.verdict == expect["verdict"], path.name
        assert (result.text, calls_of(result)) == (expect["text"], calls), path.name
        assert result.usage == expect.get("usage", result.usage), path.name
        assert assemble(chunks, tools=TOOLS) == result, path.name
        assert chunks == before, path.name
