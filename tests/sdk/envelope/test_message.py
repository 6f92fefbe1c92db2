import copy
import hashlib
import heapq
import pickle
import sys
from datetime import date
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace import Envelope, History, Metadata
from lextrace.envelope import FrozenError, MetadataConflictError, freeze, thaw

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


def text(words, **more):
    return {"type": "text", "text": words, **more}


def search():
    call = {"id": "c1", "name": "search", "args": {"courts": ["서울고등법원"]}}
    metadata = {"gateway": {"hops": ["a"]}}
    return Envelope("assistant", [text("찾겠습니다.")], tool_calls=[call], metadata=metadata)


@pytest.mark.parametrize(
    "write",
    [
        "e.content = 'x'",
        "e.role = 'user'",
        "e.other = 1",
        "del e.metadata",
        "e.content[0] = 'x'",
        "e.content[0]['text'] += 'x'",
        "del e.content[0]['text']",
        "e.content.append('x')",
        "blocks = e.content; blocks += ['x']",
        "e.content[0].update(text='x')",
        "block = e.content[0]; block |= {'text': 'x'}",
        "e.tool_calls[0]['args']['courts'].append('대법원')",
        "e.tool_calls[0]['args'].clear()",
        "e.metadata['origin'] = 'x'",
        "e.metadata.origin = 'x'",
        "e.metadata['gateway']['hops'].sort()",
        "History([e])[0] = e",
    ],
)
def test_a_write_at_any_depth_raises(write):
    envelope = search()
    with pytest.raises(FrozenError):
        exec(write, {"e": envelope, "History": History})
    assert envelope == search()


def test_c_code_and_a_second_init_cannot_write_either():
    envelope = search()
    with pytest.raises(TypeError):
        heapq.heappush(envelope.content, "x")
    with pytest.raises(TypeError):
        dict.update(envelope.content[0], text="x")
    envelope.__init__("user", "x")
    assert envelope == search()


def test_changing_what_it_was_built_from_changes_nothing():
    blocks, metadata = [text("사실")], {"hops": ["a"]}
    envelope = Envelope(role="user", content=blocks, metadata=metadata)
    blocks[0]["text"] = "거짓"
    blocks.append("메모")
    metadata["hops"].append("b")
    assert (envelope.content, envelope.metadata) == ([text("사실")], {"hops": ["a"]})


@given(JSON)
def test_freezing_and_thawing_keep_a_value(value):
    assert freeze(value) == value == thaw(freeze(value))


def test_what_cannot_be_frozen_is_refused_by_name():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="contains itself"):
        Envelope("user", [{"loop": loop}])
    with pytest.raises(TypeError, match="object cannot be frozen"):
        Envelope("user", metadata={"client": object()})
    with pytest.raises(TypeError, match="not int"):
        Envelope("user", 750)
    with pytest.raises(TypeError, match="a tool call is"):
        Envelope("assistant", tool_calls=["search"])


def test_the_digest_is_that_of_the_canonical_form():
    block = r'["map",[["\"text\"","\ubbfc\ubc95"],["\"type\"","text"]]]'
    canonical = f'["list",["user",null,null,["list",[{block}]],["list",[]]]]'
    assert Envelope("user", "민법").digest == hashlib.sha256(canonical.encode()).hexdigest()


def test_the_digest_ignores_spelling_and_bookkeeping():
    same = [
        Envelope("user", "사실"),
        Envelope("user", ["사실"], id="m1", metadata={"origin": "intake"}),
        Envelope("user", [{"text": "사실", "type": "text"}]),
        Envelope("user", [text("사실", cache_control={"type": "ephemeral"})]),
        Envelope("user", "사").merge("실"),
    ]
    assert len({envelope.digest for envelope in same}) == 1


def test_the_digest_tells_every_change_of_meaning():
    values = [
        1,
        True,
        "1",
        1.5,
        None,
        b"1",
        ["bytes", "31"],
        date(2026, 3, 2),
        "2026-03-02",
        {1: 1},
    ]
    values += [{"1": 1}, [], {}, {1}, "\ud800"]
    different = [Envelope("ai", tool_calls=[{"name": "f", "args": {"a": v}}]) for v in values]
    different += [Envelope("user", "a"), Envelope("tool", "a"), Envelope("user", "a ")]
    different += [Envelope("user", "a", name="b"), Envelope("tool", "a", tool_call_id="c")]
    assert len({envelope.digest for envelope in different}) == len(different)


def test_a_merge_leaves_the_first_alone_and_shares_the_rest():
    first = search()
    merged = first.merge("더").append({"type": "image", "url": "a.png"})
    assert merged.content == [text("찾겠습니다."), text("더"), {"type": "image", "url": "a.png"}]
    assert merged.content[0] is first.content[0]
    assert merged.tool_calls[0] is first.tool_calls[0]
    assert merged.metadata is first.metadata
    assert first == search() != merged


def test_a_merge_keeps_both_sides_metadata():
    ours = Envelope("ai", metadata={"origin": None, "gateway": {"route": "a"}})
    theirs = Envelope("ai", metadata={"origin": "intake", "gateway": {"region": "kr"}})
    expected = {"origin": "intake", "gateway": {"route": "a", "region": "kr"}}
    assert ours.merge(theirs).metadata == theirs.merge(ours).metadata == expected


def test_a_conflict_raises_or_is_settled_on_the_record(reported):
    ours, theirs = (Envelope("ai", metadata={"gateway": {"route": route}}) for route in "ab")
    with pytest.raises(MetadataConflictError) as raised:
        ours.merge(theirs)
    assert raised.value.conflicts == {"gateway.route": ("a", "b")}
    assert ours.merge(theirs, on_conflict="ours").metadata is ours.metadata
    assert ours.merge(theirs, on_conflict="theirs").metadata == theirs.metadata
    assert reported() == [
        {"name": "metadata", "action": "conflict", "field": "gateway.route", "resolution": how}
        for how in ("raise", "ours", "theirs")
    ]


def test_a_reply_does_not_merge_into_the_clients_statement():
    with pytest.raises(MetadataConflictError, match="role is 'user' and 'assistant'"):
        Envelope("user", "사실").merge(Envelope("assistant", "의견"))


@given(st.lists(st.text(max_size=3) | st.lists(st.text(max_size=3).map(text), max_size=2)))
def test_reading_between_merges_changes_nothing(pieces):
    def merge_and_read(whole, piece):
        assert whole.digest
        return whole.merge(piece)

    gathered = Envelope.gather([Envelope("ai"), *pieces])
    assert gathered == reduce(merge_and_read, pieces, Envelope("ai"))
    assert gathered.text == "".join(Envelope("ai", piece).text for piece in pieces)


def test_pieces_of_a_streamed_block_join():
    pieces = [text("민", index=0), text("법", index=0), text("형법", index=1)]
    whole = Envelope.gather(Envelope("ai", [piece]) for piece in pieces)
    assert whole.content == [text("민법", index=0), text("형법", index=1)]


def test_a_long_loop_of_merges_needs_no_deep_stack():
    count = 20 * sys.getrecursionlimit()
    whole = reduce(Envelope.merge, ["가"] * count, Envelope("ai"))
    assert pickle.loads(pickle.dumps(whole)).text == "가" * count


def test_gathering_nothing_is_refused():
    with pytest.raises(ValueError, match="first chunk"):
        Envelope.gather([])


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickling_keeps_it_frozen_and_its_context_shared(protocol):
    first = search()
    history = History([first, first.merge("더")])
    loaded = pickle.loads(pickle.dumps(history, protocol))
    assert (loaded, loaded.digest) == (history, history.digest)
    assert loaded[0].metadata is loaded[1].metadata
    assert isinstance(loaded[0].metadata, Metadata)
    with pytest.raises(FrozenError):
        loaded[0].tool_calls[0]["args"]["courts"].append("대법원")


def test_a_history_is_handed_on_without_copying():
    start = History([search()])
    civil, criminal = (start.append(Envelope("ai", view)) for view in ("민사", "형사"))
    assert [len(start), civil[-1].text, criminal[-1].text] == [1, "민사", "형사"]
    assert civil[0] is criminal[0] is start[0]
    assert civil[:1].digest == start.digest != civil.digest
    assert copy.deepcopy(civil) is civil
    with pytest.raises(TypeError, match="not a dict"):
        start.append({"role": "user"})
