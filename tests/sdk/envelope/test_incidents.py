"""The incident apps, unchanged, with every graph that they compile protected."""

import json
import runpy

import pytest
from langgraph.graph import StateGraph

from lextrace import protect
from lextrace.envelope import MutationError

FAULTY = [
    ("node_edits_statement", "normalise", "statement_changed"),
    ("parallel_mutation", "criminal_review", "statement_changed"),
    ("nested_block_mutation", "widen_search", "history_changed"),
]
HEALTHY = [
    "merge_content_mutation",  # Its bug is fixed in the LangChain that is installed.
    "healthy_id_and_cache_control",
    "healthy_parallel_specialists",
    "healthy_pii_redaction",
    "healthy_react_agent",
    "healthy_replace_and_remove",
    "healthy_summarisation",
    "healthy_trim_messages",
]


@pytest.fixture
def run_app(data, monkeypatch, capsys):
    monkeypatch.syspath_prepend(data / "incidents")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    compile_graph = StateGraph.compile

    def run(app, on_mutation=None):
        guarded = []

        def compile_protected(*args, **options):
            guarded.append(protect(compile_graph(*args, **options), on_mutation=on_mutation))
            return guarded[-1]

        monkeypatch.setattr(
            StateGraph, "compile", compile_protected if on_mutation else compile_graph
        )
        runpy.run_path(str(data / "incidents" / f"{app}.py"))
        assert bool(guarded) == bool(on_mutation)
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(("app", "culprit", "damage"), FAULTY)
def test_a_mutation_is_contained_or_raised(run_app, reported, app, culprit, damage):
    assert run_app(app)[damage] is True
    assert run_app(app, "contain")[damage] is False
    assert [event["node"] for event in reported()] == [culprit]
    with pytest.raises(MutationError, match=culprit):
        run_app(app, "raise")


@pytest.mark.parametrize("app", HEALTHY)
def test_a_healthy_app_does_what_it_did(run_app, reported, app):
    assert run_app(app, "raise") == run_app(app)
    assert reported() == []
