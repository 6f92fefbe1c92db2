"""Labels are drawn by real Mermaid releases in Chromium, and by real Graphviz."""

import json
import string

import pytest
from hypothesis import Phase, given, settings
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
    to_html,
    to_mermaid,
    to_sequence,
    to_svg,
)
from tests.support.mermaid import VIEWERS, opened, squeeze, svg_text

SYNTAX = [
    *string.punctuation,
    *(" ", " ", "\n", "\t", "\xa0", "1", "23", "n", "N", "법", "😀", "1. ", "- ", "---", "%%{init"),
    *("end", "style ", "direction ", "TB", "wrap:", "fa:fa-", "www.", "http://", "&amp", "<br>"),
    *("ﬂ°", "¶ß", "$$", "#35;"),
]
labels = st.lists(
    st.sampled_from(SYNTAX) | st.characters(categories=["L", "N", "P", "S"]), max_size=14
).map("".join)
AWKWARD = ["", " ", "]", "a\xa0&\xa0b", "wrap: x", "1. 소장", "_a_ b_c", "x" * 300, "style a:#f;"]
ORDINARY = [
    "liability_agent",
    "gpt-4o-mini",
    "openai/gpt-4.1",
    "「민법」 제750조 ①",
    "Fed. R. Civ. P. 12(b)(6)",
    "Smith v. Jones, 123 F.3d 456 (9th Cir. 1999)",
    "route: primary, 12% of calls",
    "plaintiff's claim?",
]


def as_nodes(texts):
    return Graph(tuple(Node(str(i), text) for i, text in enumerate(texts)))


def as_details(texts):
    kinds = ("tool", "terminal", "retriever", "source")
    return Graph(
        tuple(Node(str(i), "", (text,), kinds[i % 4], "error") for i, text in enumerate(texts))
    )


def as_edges(texts):
    edges = tuple(Edge(str(i), str(i + 1), text) for i, text in enumerate(texts))
    return Graph(as_nodes([""] * (len(texts) + 1)).nodes, edges)


def as_groups(texts):
    groups = tuple(Group(str(i), text) for i, text in enumerate(texts))
    return Graph(tuple(Node(group.id, "", group=group.id) for group in groups), groups=groups)


def as_notes(texts):
    return Graph((Node("a", ""),), notes=tuple(texts))


def as_participants(texts):
    return Sequence(tuple(Participant(str(i), text, i % 2 == 0) for i, text in enumerate(texts)))


def as_messages(texts):
    both = (Participant("a", ""), Participant("b", ""))
    return Sequence(both, tuple(Message("a", "b", text) for text in texts))


def as_sequence_notes(texts):
    return Sequence((Participant("a", ""),), tuple(Note("a", text, "error") for text in texts))


GRAPH_PLACES = (as_nodes, as_details, as_edges, as_groups, as_notes)
SEQUENCE_PLACES = (as_participants, as_messages, as_sequence_notes)


def source(diagram):
    return to_mermaid(diagram) if isinstance(diagram, Graph) else to_sequence(diagram)


def missing(texts, shown):
    return [text for text in texts if squeeze(text) not in shown]


@pytest.fixture(scope="module", params=VIEWERS, ids=lambda viewer: viewer.name)
def draw(request, browser):
    with opened(browser, request.param) as draw:
        yield draw


@pytest.fixture(scope="module")
def legal_labels(data):
    return json.loads((data / "diagrams/labels.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("place", GRAPH_PLACES + SEQUENCE_PLACES)
def test_mermaid_shows_legal_labels_verbatim(draw, place, legal_labels):
    texts = legal_labels + AWKWARD + ORDINARY
    assert missing(texts, draw(source(place(texts)))) == []


@pytest.mark.parametrize("place", GRAPH_PLACES)
def test_graphviz_shows_legal_labels_verbatim(place, legal_labels):
    texts = legal_labels + AWKWARD + ORDINARY
    assert missing(texts, svg_text(to_svg(place(texts)))) == []


def numbered(texts):
    """Each label alone, and once more so that no other label can stand in for it."""
    return [*texts, *(f"{text}끝{index}" for index, text in enumerate(texts))]


@settings(max_examples=6, phases=[Phase.generate])
@given(texts=st.lists(labels, min_size=15, max_size=15).map(numbered))
def test_mermaid_shows_any_label_verbatim(draw, texts):
    for place in (as_nodes, as_edges, as_messages):
        assert missing(texts, draw(source(place(texts)))) == []


@settings(max_examples=10)
@given(texts=st.lists(labels, min_size=30, max_size=30).map(numbered))
def test_graphviz_shows_any_label_verbatim(texts):
    assert missing(texts, svg_text(to_svg(as_nodes(texts)))) == []


def test_characters_that_xml_forbids_are_shown_as_signs(draw):
    texts = ["a\x00b\x1b[0m\ud800\uffff"]
    assert draw(to_mermaid(as_nodes(texts))) == "a␀b␛[0m��"
    assert "a␀b␛[0m��" in draw(to_sequence(as_messages(texts)))
    assert svg_text(to_svg(as_nodes(texts))) == "a␀b␛[0m��"


@pytest.mark.parametrize("label", ORDINARY)
def test_an_ordinary_label_is_readable_in_the_source(label):
    assert f'n0("{label}")' in to_mermaid(as_nodes([label]))
    assert f"p0->>p1: {label}\n" in to_sequence(as_messages([label]))


def test_markup_in_a_page_stays_text_and_nothing_is_fetched(browser):
    text = '</svg><img src="x.png"><b>"holding"</b>'
    graph = Graph((Node(text, text, refs=(text,)),), title=text)
    with browser.new_page(offline=True) as page:
        requests = []
        page.on("request", requests.append)
        page.set_content(to_html(graph, page=True))
        assert page.title() == page.inner_text("figcaption") == text
        assert page.get_attribute("g.node", "data-ref") == text
        assert squeeze(page.text_content("g.node")) == squeeze(text)
        assert page.locator("img, b").count() == 0
        assert requests == []
