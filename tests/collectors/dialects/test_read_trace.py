import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lextrace_collectors import dialects
from lextrace_collectors.dialects.values import text
from lextrace_collectors.model.span import Log
from tests.support.evidence import (
    agent,
    event,
    findings_of,
    llm,
    reply,
    request,
    result,
    span,
    tool,
    trace_of,
    user,
)


def placed(trace):
    """Every step that can be reached from the tops."""
    reached = list(trace.children[None])
    for step in reached:
        reached += trace.children.get(step.id, ())
    return sorted(step.id for step in reached)


def test_a_call_inside_a_call_counts_once_and_has_the_fields_of_both():
    outer = llm("outer", [user("질문")], reply("답"), {"gen_ai.usage.input_tokens": 999})
    inner = llm("inner", attributes={"gen_ai.response.id": "r1"}, parent="http")
    trace = trace_of(outer, span("http", parent="outer"), inner)
    assert (trace.llm_calls, trace.input_tokens, trace.answer) == (1, 100, "답")
    assert (trace.by_id["outer"].kind, trace.by_id["outer"].duplicate_of) == ("other", "inner")


def test_a_call_around_several_calls_is_their_total():
    trace = trace_of(llm("run"), llm("a", parent="run"), llm("b", parent="run"))
    assert (trace.llm_calls, trace.input_tokens) == (2, 200)


def test_a_call_made_by_a_tool_under_a_call_is_its_own():
    trace = trace_of(llm("a"), tool("t", {}, "", parent="a"), llm("b", parent="t"))
    assert trace.llm_calls == 2


def test_parallel_calls_seen_by_two_instrumentations_pair_up():
    trace = trace_of(
        *(
            llm(
                f"{scope} {n}",
                [user(f"질문 {n}")],
                reply(f"답 {n}"),
                scope=scope,
                at=0,
                lasts=lasts,
            )
            for n in range(3)
            for scope, lasts in (("framework", 3), ("sdk", 2))
        )
    )
    assert {s.id: s.duplicate_of for s in trace.steps if s.duplicate_of} == {
        f"sdk {n}": f"framework {n}" for n in range(3)
    }


def test_parallel_calls_that_merely_cost_the_same_are_not_duplicates():
    calls = [llm(scope, [user(scope)], reply(scope), scope=scope, at=0) for scope in "ab"]
    assert trace_of(*calls).llm_calls == 2
    assert trace_of(*(llm(name, [user("Q")], reply("A"), at=0) for name in "ab")).llm_calls == 2


def test_a_tool_seen_by_its_client_and_its_server_counts_once():
    inner = tool("get_article", {}, "조문", id="server", parent="get_article")
    assert trace_of(tool("get_article", {}, "조문"), inner).tool_calls == 1


@pytest.mark.parametrize(
    ("name", "arguments", "calls"),
    [
        ("handoff to tax", {}, 0),
        ("transfer_to_tax", {}, 0),
        ("transfer_to_agent", {"agent_name": "tax"}, 0),
        ("transfer_to_escrow", {"amount": 5}, 1),
    ],
)
def test_a_handoff_is_no_tool_call_with_a_span_or_without(name, arguments, calls):
    asked = request("c1", name, **arguments)
    spanless = llm("a", [user("Q")], asked), llm("b", [user("Q"), asked, result("c1", "ok")])
    assert trace_of(*spanless).tool_calls == calls
    assert trace_of(*spanless, tool(name, arguments, "ok")).tool_calls == calls


def test_tools_of_earlier_turns_and_unanswered_requests_did_not_run_here():
    history = [user("Q"), request("old"), result("old", "조문"), reply("A"), user("Q2")]
    assert trace_of(llm("call", history, request("new"))).tool_calls == 0


def test_the_question_and_answer_are_the_roots_rather_than_the_prompts():
    trace = trace_of(
        agent(
            "root",
            question='{"question": "질문"}',
            answer='{"answer": "답. 법률 자문이 아닙니다."}',
        ),
        llm("call", [user("자료: …\n질문")], reply("답."), parent="root"),
    )
    assert (trace.question, trace.answer) == ("질문", "답. 법률 자문이 아닙니다.")
    assert (trace.answer_step_id, trace.answer_delivered) == ("root", True)


def test_a_failed_turn_does_not_borrow_an_earlier_answer():
    state = text({"messages": [user("Q1"), reply("A1"), user("Q2")]})
    trace = trace_of(
        agent("root", question=state, answer=state), llm("a", parent="root", failed=True)
    )
    assert (trace.question, trace.answer) == ("Q2", None)


def test_a_trace_without_an_ai_step_is_not_an_ai_trace():
    trace = trace_of(span("GET /healthz"))
    assert (trace.is_ai, trace.input_tokens, trace.question) == (False, None, None)


def test_parent_cycles_are_cut():
    spans = span("tail", parent="a"), llm("a", parent="b"), llm("b", parent="a")
    trace = trace_of(*spans, span("self", parent="self"))
    assert placed(trace) == ["a", "b", "self", "tail"]
    assert (trace.root, findings_of(trace)) == (None, [])


def test_a_chain_five_thousand_deep_is_read():
    chain = [span(str(n), parent=str(n - 1)) for n in range(1, 5000)]
    trace = trace_of(agent("0", question="Q"), *chain, llm("call", parent="4999"))
    assert (trace.by_id["call"].agent, trace.question, len(placed(trace))) == ("0", "Q", 5001)


def test_past_the_cap_the_earliest_steps_are_read_and_no_parent_is_missed(monkeypatch):
    monkeypatch.setattr(dialects, "MAX_STEPS", 2)
    trace = trace_of(agent("root"), llm("call", parent="late"), span("late", parent="root"))
    assert (len(trace.steps), trace.span_count, findings_of(trace)) == (2, 3, [])


KINDS = [
    {"openinference.span.kind": kind} for kind in ("LLM", "TOOL", "RETRIEVER", "AGENT", "CHAIN")
] + [
    *({"gen_ai.operation.name": name} for name in ("chat", "execute_tool", "invoke_agent")),
    *({"ai.operationId": f"ai.{name}"} for name in ("toolCall", "streamText", "x.doStream")),
    *({"langfuse.observation.type": name} for name in ("generation", "tool", "retriever")),
    {"llm.request.type": "chat"},
]
KEYS = """input.value output.value metadata llm.invocation_parameters llm.token_count.prompt
llm.input_messages.0.message.role llm.input_messages.1.message.content tool.name tool.parameters
gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.tool.definitions
gen_ai.prompt.0.content gen_ai.completion.0.tool_calls.0.name gen_ai.tool.call.result session.id
gen_ai.request.model gen_ai.response.id ai.response.toolCalls ai.prompt events logfire.msg content
langfuse.observation.input langfuse.observation.usage_details gcp.vertex.agent.llm_request
traceloop.entity.input index origin error.type correlation_id""".split()  # noqa: SIM905
WORDS = """role content parts type messages tool_calls function name id kwargs lc data text user
tool assistant tool_call tool_result choices output input_str args system""".split()  # noqa: SIM905
ODD = st.recursive(
    st.none() | st.booleans() | st.integers(-5, 2**63 - 1) | st.floats() | st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4)
    ),
    max_leaves=8,
)
ATTRIBUTES = st.dictionaries(st.sampled_from(KEYS), ODD | ODD.map(text), min_size=3, max_size=8)


@settings(max_examples=150)
@given(st.sampled_from(KINDS), ATTRIBUTES, ATTRIBUTES, ODD)
def test_attributes_of_any_type_are_read(kind, first, second, body):
    events = (event("gen_ai.choice", second), event("chunk", first), event("chunk", second))
    trace = trace_of(
        span("a", kind | first, events=events, resource=second),
        span("b", kind | second, dropped_attributes=1, parent="a"),
        logs=[Log("b", 0, "gen_ai.user.message", body)],
    )
    assert all(finding.message() for finding in findings_of(trace))
    assert all(isinstance(m.text, str) for step in trace.steps for m in step.inputs + step.outputs)


def test_json_nested_past_any_parser_is_kept_as_text():
    deep = '{"output":' * 3000 + "1" + "}" * 3000
    trace = trace_of(agent("root", question=deep), tool("t", {}, deep), llm("c", [user(deep)]))
    assert trace.by_id["t"].output_text == deep
