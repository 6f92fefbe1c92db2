import itertools
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from lextrace.diagrams import to_mermaid, to_sequence
from lextrace_collectors.diagrams import ViewOptions, agent_view, sequence_view, spans_view
from lextrace_collectors.dialects import read_trace
from lextrace_collectors.model.finding import Finding
from tests.support.evidence import agent, llm, reply, request, span, tool, trace_of, user
from tests.support.otlp import evidence_of

ARROWS = {"flow": "->", "call": "calls", "loop": "back to"}


def arrows(graph):
    labels = {node.id: node.label for node in graph.nodes}
    return {
        f"{labels[edge.source]} {ARROWS[edge.kind]} {labels[edge.target]} {edge.label}".strip()
        for edge in graph.edges
    }


def node(graph, label):
    (found,) = (node for node in graph.nodes if node.label == label)
    return found


def finding(step_id, severity="warning"):
    return Finding("f", "t", step_id, "changed_statement", "mutation", severity, "inferred")


def team(*turns):
    """Each turn is a name, a start and a length."""
    members = (
        agent(name, id=f"{name}@{at}", parent="team", at=at, lasts=lasts)
        for name, at, lasts in turns
    )
    return trace_of(agent("team", question="Q", answer="A", at=0, lasts=10**5), *members)


def graph_node(name, stage, **fields):
    metadata = json.dumps({"langgraph_node": name, "langgraph_step": stage})
    return span(name, {"openinference.span.kind": "CHAIN", "metadata": metadata}, **fields)


def test_specialists_stand_side_by_side_between_router_and_chair():
    trace = team(("router", 0, 1), ("civil", 1, 3), ("criminal", 1.5, 1), ("chair", 5, 1))
    assert arrows(agent_view(trace)) == {
        "Question -> router",
        "router -> civil",
        "router -> criminal",
        "civil -> chair",
        "criminal -> chair",
        "chair -> Answer",
    }


def test_nodes_of_one_stage_are_parallel_even_if_too_quick_to_overlap():
    stages = [("router", 1), ("civil", 2), ("criminal", 2), ("chair", 3)]
    nodes = (graph_node(name, stage, parent="team") for name, stage in stages)
    drawn = arrows(agent_view(trace_of(agent("team"), *nodes)))
    assert {"router -> criminal", "civil -> chair"} <= drawn
    assert "civil -> criminal" not in drawn


def test_a_span_closed_a_moment_late_is_still_followed_by_the_next():
    assert "draft -> review" in arrows(agent_view(team(("draft", 0, 1.0002), ("review", 1, 1))))


def test_repeats_are_folded_and_the_way_back_is_a_loop():
    graph = agent_view(team(*((name, at, 1) for at, name in enumerate(["draft", "review"] * 3))))
    assert arrows(graph) == {
        "Question -> draft",
        "draft -> review ×3",
        "review back to draft again ×2",
        "review -> Answer",
    }
    assert node(graph, "draft").details == ("3 runs · 3.0 s",)
    assert node(graph, "draft").refs == ("draft@0", "draft@2", "draft@4")


def test_an_agents_own_loop_is_one_box_and_its_tools():
    graph = agent_view(
        trace_of(
            agent("researcher", lasts=9),
            graph_node("agent", 1, parent="researcher", id="a1"),
            llm("first", [user("Q")], request("c1"), parent="a1"),
            graph_node("tools", 2, parent="researcher"),
            tool("get_article", {}, "", parent="tools", failed=True),
            graph_node("agent", 3, parent="researcher", id="a2"),
            llm("second", [user("Q")], reply("A"), parent="a2"),
        )
    )
    assert [(node.label, *node.details) for node in graph.nodes] == [
        ("Question",),
        ("researcher", "gpt-4o-mini", "2 model calls · 9.0 s"),
        ("get_article", "Tool · 1.0 s", "Failed"),
        ("Answer",),
    ]
    assert {"researcher calls get_article", "get_article back to researcher"} <= arrows(graph)


def test_a_subgraph_is_a_frame_and_arrows_go_to_the_agents_in_it():
    graph = agent_view(
        trace_of(
            agent("team", lasts=9),
            agent("router", parent="team"),
            agent("writing", parent="team", lasts=3),
            agent("draft", parent="writing"),
            agent("check", parent="writing"),
            agent("chair", parent="team"),
        )
    )
    assert [group.label for group in graph.groups] == ["writing"]
    assert [node.label for node in graph.nodes if node.group] == ["draft", "check"]
    assert {"router -> draft", "draft -> check", "check -> chair"} <= arrows(graph)


def test_an_agent_used_as_a_tool_hangs_from_that_tool():
    trace = trace_of(
        agent("supervisor"),
        tool("ask_expert", {}, "", parent="supervisor"),
        agent("expert", parent="ask_expert"),
    )
    assert {"supervisor calls ask_expert", "ask_expert calls expert"} <= arrows(agent_view(trace))


def test_a_step_that_lost_its_parent_is_shown_but_joined_to_nothing():
    graph = agent_view(trace_of(agent("chair"), agent("expert", parent="lost")))
    assert [node.label for node in graph.nodes] == ["Question", "chair", "expert"]
    assert arrows(graph) == {"Question -> chair"}


def test_a_stray_request_is_hidden_unless_it_has_a_finding():
    trace = trace_of(agent("chair"), span("GET /health", parent="lost"))
    assert [node.label for node in agent_view(trace).nodes] == ["Question", "chair"]
    assert node(agent_view(trace, [finding("GET /health")]), "GET /health").mark == "warning"


def test_metadata_that_only_the_graph_carries_is_shown():
    trace = trace_of(agent("team", {"matter": "2026-17"}), agent("chair", parent="team"))
    graph = agent_view(trace, options=ViewOptions(metadata=["matter"]))
    assert node(graph, "team").details[-1] == "matter: 2026-17"


def test_a_trace_without_ai_steps_shows_its_services():
    billing = {"resource": {"service.name": "billing"}, "parent": "GET /"}
    trace = trace_of(span("GET /"), span("charge", **billing), span("refund", **billing))
    assert arrows(agent_view(trace)) == {"agent calls billing ×2"}


def test_a_finding_in_a_hidden_step_marks_its_agent_and_a_click_opens_that_step():
    trace = trace_of(agent("chair"), llm("one", parent="chair"), llm("two", parent="chair"))
    error = finding("two", "error")
    options = ViewOptions(marked={"one": "Read it later"})
    chair = node(agent_view(trace, [error], options), "chair")
    assert (chair.mark, chair.refs) == ("error", ("two", "one", "chair"))
    assert chair.details[-2:] == (f"✖ Error: {error.title()}", "↳ Read it later")
    assert node(agent_view(trace, [], options), "chair").mark == "affected"


@pytest.mark.parametrize("step_id", ["team", "beyond the analysed steps"])
def test_a_finding_on_the_graph_itself_brings_its_box_out(step_id):
    graph = agent_view(team(("router", 0, 1)), [finding(step_id)])
    assert node(graph, "team").mark == "warning"
    assert {"Question -> team", "team -> router"} <= arrows(graph)


def test_the_diagram_speaks_korean_even_when_folded():
    trace = team(*((f"검토{index}", index, 1) for index in range(600)))
    source = to_mermaid(agent_view(trace, options=ViewOptions(language="ko")))
    assert '(["질문"])' in source
    assert "도표가 커서 전체 602개 항목 중" in source


def test_a_capped_trace_says_so():
    trace = replace(team(("router", 0, 1)), span_count=200_000)
    assert agent_view(trace).notes == ("Only 2 of this trace's 200,000 steps were analysed.",)


def test_large_traces_give_graphs_of_linear_size():
    chain = (agent(f"a{i}", parent=f"a{i - 1}" if i else None) for i in range(5_000))
    two_waves = ((f"a{i}", i // 2_500 * 2, 1) for i in range(5_000))
    for trace in (trace_of(*chain), team(*two_waves)):
        graph = agent_view(trace)
        assert 4_990 < len(graph.nodes) <= len(graph.edges) + 1 < 12_000
        assert "Folded" in to_sequence(sequence_view(trace))


def test_fifty_agents_in_any_order_are_thinned_with_a_note():
    order = random.Random(1).choices(range(50), k=2_100)
    graph = agent_view(team(*((f"a{name}", at, 1) for at, name in enumerate(order))))
    assert len(graph.edges) > 1_400
    assert "arrows are left out" in to_mermaid(graph)


@given(st.data())
def test_any_trace_is_drawn_and_every_finding_can_be_reached(data):
    ids = [str(index) for index in range(data.draw(st.integers(1, 14)))]
    makers = st.sampled_from([agent, agent, span, llm, lambda n, **f: tool(n, {}, "", **f)])
    spans = [
        data.draw(makers)(
            data.draw(st.sampled_from(["a", "b", "model", "LangGraph", ""])),
            id=id,
            parent=data.draw(st.sampled_from([None, "lost", *ids])),
            at=data.draw(st.integers(0, 4)),
            lasts=data.draw(st.integers(-1, 3)),
        )
        for id in ids
    ]
    trace, marked = trace_of(*spans), data.draw(st.sets(st.sampled_from(ids)))
    findings = [finding(id) for id in marked]
    for view in (agent_view, spans_view):
        graph = view(trace, findings)
        assert marked <= {ref for node in graph.nodes if node.mark for ref in node.refs}
    events = sequence_view(trace, findings).events
    assert sum(bool(getattr(event, "mark", None)) for event in events) == len(marked)


def test_a_recorded_langgraph_team_reads_at_a_glance(data):
    (evidence,) = recorded(data, "langgraph-openinference-multiagent.otlp.json")
    specialists = ("liability_agent", "limitation_agent")
    each = (
        "coordinator -> {}",
        "{} calls get_article",
        "get_article back to {}",
        "{} -> synthesis",
    )
    assert arrows(agent_view(read_trace(evidence))) == {
        "Question -> coordinator",
        *(arrow.format(name) for arrow, name in itertools.product(each, specialists)),
        "synthesis -> Answer",
    }


def test_every_recorded_single_agent_is_one_box_and_one_tool(data):
    expected = json.loads((data / "traces/recorded/expected.json").read_text(encoding="utf-8"))
    names = [name for name, run in expected.items() if run["llm_calls"] == 2]
    assert len(names) > 10
    for name in names:
        files = filter(None, (name, expected[name]["logs"]))
        trace = read_trace(max(recorded(data, *files), key=lambda each: len(each.spans)))
        kinds = [node.kind for node in agent_view(trace).nodes if node.kind != "terminal"]
        assert kinds == ["agent", "tool"], name


def recorded(data, *names):
    return evidence_of(*(data / "traces/recorded" / name for name in names))


def test_a_tools_box_names_what_it_was_asked_for_and_a_search_what_it_found():
    def ran(name, arguments, result):
        content = {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
        about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
        return span(name, about | content, id=f"{name}{arguments}", parent="civil")

    trace = trace_of(
        agent("civil", question="Q", answer="A"),
        ran("get_article", '{"law": "민법", "article": 75}', "없는 조문입니다."),
        ran("get_article", '{"law": "자동차손해배상보장법", "article": 3}', ""),
        ran(
            "search",
            '{"query": "해고"}',
            "근로기준법 제27조(서면통지) 사용자는 근로자를 해고하려면 통지한다.",
        ),
    )
    graph = agent_view(trace)
    assert node(graph, "get_article").details[:2] == ("민법 제75조", "자동차손해배상 보장법 제3조")
    assert node(graph, "search").details[0] == "근로기준법 제27조"
    assert "민법 제75조" in to_mermaid(graph)
