import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lextrace.diagrams import (
    DiagramError,
    Edge,
    Graph,
    Group,
    Message,
    Node,
    Note,
    Participant,
    Sequence,
    _palette,
    _svg,
    to_html,
    to_mermaid,
    to_sequence,
    to_svg,
)
from tests.support.mermaid import svg_text

AUDIT = Graph(
    (
        Node("answer", "Answer", kind="terminal"),
        Node("cited", "민법 제750조", ("Matches",), "citation", "ok", refs=("c1",), group="law"),
        Node("source", "get_article", kind="source", refs=("s1", "s2")),
    ),
    (Edge("answer", "cited"), Edge("cited", "source", "returned by", "call", "warning")),
    (Group("law", "Statutes"),),
    direction="right",
)


def test_a_flowchart_in_full():
    assert to_mermaid(AUDIT) == (
        "flowchart LR\n"
        '  n0(["Answer"])\n'
        '  n2["get_article"]\n'
        '  subgraph g0["Statutes"]\n'
        '    n1("민법 제750조<br/>Matches")\n'
        "  end\n"
        "  n0 --> n1\n"
        '  n1 -.->|"returned by"| n2\n'
        "  classDef is_terminal fill:#edf0f4,stroke:#aab3c2,color:#1b2433\n"
        "  class n0 is_terminal\n"
        "  classDef is_ok fill:#e7f6ea,stroke:#34924b,color:#1b2433,stroke-width:2px\n"
        "  class n1 is_ok\n"
        "  classDef is_source fill:#e6f5f4,stroke:#459c96,color:#1b2433\n"
        "  class n2 is_source\n"
        "  classDef frame fill:none,stroke:#aab3c2\n"
        "  class g0 frame\n"
        "  linkStyle 1 stroke:#c27c0a,stroke-width:2px\n"
    )


def test_a_sequence_in_full():
    sequence = Sequence(
        (Participant("u", "User", person=True), Participant("a", "agent")),
        (Message("u", "a", "a; b"), Note("a", "slow"), Message("a", "u", "timeout", "failure")),
    )
    assert to_sequence(sequence) == (
        "sequenceDiagram\n"
        "  actor p0 as User\n"
        "  participant p1 as agent\n"
        "  p0->>p1: a#59; b\n"
        "  Note over p1: slow\n"
        "  p1--xp0: timeout\n"
    )


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Graph((Node("a", ""), Node("a", ""))), "node id 'a' is used 2 times"),
        (lambda: Graph((Node("a", ""),), (Edge("a", "b"),)), "no node 'b'"),
        (lambda: Graph((Node("a", "", group="g"),)), "no group 'g'"),
        (lambda: Graph((Node("a", "", mark="red"),)), "no mark 'red'"),
        (lambda: Graph((), groups=(Group("g", "", "g"),)), "'g' is not listed after its parent"),
        (lambda: Sequence((Participant("a", ""),), (Note("b", ""),)), "no participant 'b'"),
    ],
)
def test_an_inconsistent_diagram_is_refused_with_the_cause(build, cause):
    with pytest.raises(DiagramError, match=cause):
        build()


def test_svg_needs_no_program_on_the_path_and_is_safe_across_threads(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with ThreadPoolExecutor(3) as pool:
        (svg,) = set(pool.map(to_svg, [AUDIT] * 3))
    assert "민법제750조Matches" in svg_text(svg)


def test_an_empty_graph_is_an_empty_picture():
    assert svg_text(to_svg(Graph(()))) == ""


def test_a_layout_that_takes_too_long_becomes_a_message_in_its_own_box(monkeypatch):
    monkeypatch.setattr(_svg, "LAYOUT_SECONDS", 0)
    html = to_html(AUDIT)
    assert 'role="alert"' in html
    assert "This diagram could not be drawn.<br><small>the layout took more than 0" in html


def test_a_layout_process_that_dies_is_an_error_for_the_caller(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(DiagramError, match="failed with status 1"):
        to_svg(AUDIT)


def test_a_click_finds_the_ref_and_colours_follow_the_page(browser):
    fill = "getComputedStyle(document.querySelector('[data-node=source] path')).fill"
    with browser.new_page(offline=True) as page:
        page.set_content(to_html(AUDIT, page=True))
        page.evaluate("void (onclick = e => document.title = e.target.closest('g').dataset.ref)")
        page.get_by_role("button", name="get_article").click()
        assert page.title() == "s1"
        assert page.evaluate(fill) == "rgb(230, 245, 244)"
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(fill) == "rgb(20, 53, 52)"


def luminance(colour):
    channels = (value / 255 for value in bytes.fromhex(colour[1:]))
    linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def test_text_meets_wcag_contrast_on_every_fill():
    for paint in (_palette.FRAME, *_palette.KINDS.values(), *_palette.MARKED.values()):
        for text in (_palette.INK, _palette.MUTED):
            for pair in zip(paint.fill, text, strict=True):
                darker, lighter = sorted(map(luminance, pair))
                assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
