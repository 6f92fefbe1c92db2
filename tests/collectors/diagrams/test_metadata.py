import json

import pytest

from lextrace_collectors.diagrams import ViewOptions, agent_view, metadata_keys, spans_view
from tests.support.evidence import agent, llm, trace_of

METADATA = {"gateway": {"route": "서울", "hops": [{"name": "a"}, {"name": "b"}], "cached": False}}
ATTRIBUTES = {
    "metadata": json.dumps(METADATA),
    "matter.id": 7,
    "matter.court": "대법원",
    "cut": '{"a',
}


def shown(key):
    trace = trace_of(llm("call", attributes=ATTRIBUTES))
    return spans_view(trace, options=ViewOptions(metadata=[key])).nodes[0].details[1:]


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("model", "gpt-4o-mini"),
        ("matter.id", "7"),
        ("matter", '{"id": 7, "court": "대법원"}'),
        ("metadata.gateway.route", "서울"),
        ("metadata.gateway.hops.1.name", "b"),
        ("metadata.gateway.cached", "false"),
        ("metadata", json.dumps(METADATA, ensure_ascii=False)),
        ("service.name", "agent"),
        ("cut", '{"a'),
    ],
)
def test_a_chosen_value_goes_into_the_label(key, value):
    assert shown(key) == (f"{key}: {value}",)


@pytest.mark.parametrize(
    "key", ["absent", "cut.a", "matter.id.more", "metadata.gateway.hops.9", ""]
)
def test_a_key_that_a_step_lacks_adds_nothing(key):
    assert shown(key) == ()


def test_a_folded_node_lists_a_few_distinct_values():
    calls = (llm(f"c{i}", attributes={"region": f"r{i % 9}"}, parent="chair") for i in range(30))
    graph = agent_view(trace_of(agent("chair"), *calls), options=ViewOptions(metadata=["region"]))
    assert graph.nodes[1].details[-4:] == (
        "region: r0",
        "region: r1",
        "region: r2",
        "region: 6 more",
    )


def test_every_offered_key_shows_something():
    keys = metadata_keys(trace_of(llm("call", attributes=ATTRIBUTES)))
    assert {"model", "metadata.gateway.route", "matter.court"} <= set(keys)
    assert all(shown(key) for key in keys)
