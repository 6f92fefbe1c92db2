"""A chunk is read by its template only if nothing but its text differs."""

import json

import pytest

from lextrace.recorder._calls.chunk_template import ChunkTemplate


def chunk(text, *, escaped=False, finish=None, padding="a1", id="c1", **delta):
    choice = {"delta": {"content": text, **delta}, "finish_reason": finish}
    whole = {"id": id, "choices": [choice], "obfuscation": padding}
    return json.dumps(whole, ensure_ascii=escaped).encode()


@pytest.mark.parametrize(
    ("later", "text"),
    [
        (chunk("보증금", padding="Zq9"), "보증금"),
        (chunk('"보증금" \\', escaped=True), '"보증금" \\'),
        (chunk("보증금", finish="length"), ""),
        (chunk("보증금", id="c2"), ""),
        (chunk("보증금", refusal="no"), ""),
        (chunk("\ud83d", escaped=True), ""),
        (chunk("보증금")[:-1] + b', "usage": {}}', ""),
    ],
)
def test_only_the_text_may_differ(later, text):
    assert ChunkTemplate.of(chunk("임대인")).text_in(later) == text
