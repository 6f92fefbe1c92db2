import itertools
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lextrace.diagrams import (
    Edge,
    Graph,
    Group,
    Message,
    Node,
    Note,
    Participant,
    Sequence,
    Wording,
    fold,
    to_dot,
    to_mermaid,
    to_sequence,
    to_svg,
)
from tests.support.mermaid import VIEWERS, opened, svg_text


def graph(size, pairs, marked=()):
    nodes = tuple(
        Node(str(i), f"step {i};", mark="error" if i in marked else None, refs=(str(i),))
        for i in range(size)
    )
    return Graph(nodes, tuple(Edge(str(source), str(target)) for source, target in pairs))


LARGE = {
    "10,000 spans": graph(10_000, ((i // 7, i + 1) for i in range(9_999)), marked={9_000}),
    "a chain 5,000 deep": graph(5_000, itertools.pairwise(range(5_000)), marked={4_000}),
    "1,400 edges": graph(50, list(itertools.permutations(range(50), 2))[:1_400], marked={49}),
}


@pytest.fixture(scope="module")
def draw(browser):
    with opened(browser, VIEWERS[-1]) as draw:
        yield draw


@pytest.mark.parametrize("name", LARGE)
def test_svg_holds_every_node_and_edge(name):
    svg = to_svg(LARGE[name])
    assert svg.count('class="node"') == len(LARGE[name].nodes)
    assert svg.count('class="edge"') == len(LARGE[name].edges)
    assert "layout=nop2" in to_dot(LARGE[name])


@pytest.mark.parametrize("name", LARGE)
def test_mermaid_is_folded_with_a_note_and_keeps_the_finding(draw, name):
    marked = next(node for node in LARGE[name].nodes if node.mark)
    shown = draw(to_mermaid(LARGE[name]))
    assert re.search("Foldedtofit|arrowsareleftout", shown)
    assert f"step{marked.id};" in shown


def test_long_edges_over_a_chain_are_not_left_to_dot():
    chain = list(itertools.pairwise(range(150)))
    assert "nop2" not in to_dot(graph(150, [*chain, (149, 0)]))
    assert "nop2" in to_dot(graph(150, [*chain, *((149 - i, i) for i in range(40))]))


def test_mermaid_is_folded_only_past_its_edge_limit():
    assert "Folded" not in to_mermaid(graph(501, ((0, i + 1) for i in range(500))))
    assert "Folded" in to_mermaid(graph(502, ((0, i + 1) for i in range(501))))


def test_the_size_limit_is_counted_as_javascript_counts(draw):
    emoji = Graph(tuple(Node(str(i), "😀" * 1_500) for i in range(20)))
    assert "Longlabelsareshortened." in draw(to_mermaid(emoji))


def test_a_long_sequence_keeps_its_ends_and_its_findings(draw):
    events = [Message("a", "b", f"call {i};") for i in range(10_000)]
    events.insert(5_001, Note("b", "broken input", "error"))
    sequence = Sequence((Participant("a", "agent"), Participant("b", "tool")), tuple(events))
    shown = draw(to_sequence(sequence))
    for text in ("call0;", "call5000;", "brokeninput", "call9999;", "300of10,001"):
        assert text in shown


def test_a_placed_graph_still_names_its_groups():
    nodes = tuple(Node(str(i), "step", group="inner" if i == 7 else None) for i in range(500))
    groups = (Group("outer", "민사팀"), Group("inner", "조사", "outer"))
    assert "민사팀조사step" in svg_text(to_svg(Graph(nodes, groups=groups)))


def test_notes_use_the_graphs_wording():
    wording = Wording(more="외 {count}개", folded="{total}개 중 {shown}개")
    folded = fold(replace(graph(10, itertools.pairwise(range(10))), wording=wording), 4)
    assert [node.label for node in folded.nodes] == ["step 0;", "step 1;", "step 2;", "외 7개"]
    assert folded.notes == ("10개 중 3개",)


@given(st.data(), st.integers(1, 60), st.integers(3, 30))
def test_folding_keeps_its_limit_every_ref_and_the_gravest_node(data, size, limit):
    index = st.integers(0, size - 1)
    pairs = data.draw(st.lists(st.tuples(index, index), max_size=150))
    marked = data.draw(st.sets(index, max_size=20))
    folded = fold(graph(size, pairs, marked), limit)
    assert len(folded.nodes) <= limit
    assert sorted(int(ref) for node in folded.nodes for ref in node.refs) == list(range(size))
    for node in folded.nodes:
        assert (node.mark == "error") == any(int(ref) in marked for ref in node.refs)
    assert not marked or any(node.mark and node.kind != "folded" for node in folded.nodes)
