import json
from unittest.mock import patch

import regex

from lextrace_collectors.checks.observed import tool_uses
from tests.support.evidence import findings_of, llm, request, trace_of, user


def test_slow_patterns_share_one_budget_and_what_was_left_unchecked_is_said(monkeypatch):
    schema = {"properties": {"text": {"pattern": "^(a|aa)+$"}, "count": {"type": "integer"}}}
    offered = {"gen_ai.tool.definitions": json.dumps([{"name": "look", "parameters": schema}])}
    calls = [
        llm(f"call {n}", [user("Q")], request(f"c{n}", "look", text="a" * 80 + "!"), offered)
        for n in range(12)
    ]
    calls.append(llm("plain", [user("Q")], request("last", "look", count="many"), offered))
    monkeypatch.setattr(tool_uses, "SCHEMA_SECONDS", 0.2)
    with patch("regex.search", wraps=regex.search) as search:
        found = findings_of(trace_of(*calls))
    assert sum(call.kwargs.get("timeout", 0) for call in search.call_args_list) < 1
    about_tools = {f.rule: f for f in found if f.kind == "tool_call"}
    assert about_tools.keys() == {"tool_call_invalid", "tool_call_not_checked"}
    assert "12" in about_tools["tool_call_not_checked"].message("en")
