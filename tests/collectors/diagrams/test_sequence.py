from lextrace.diagrams import to_sequence
from lextrace_collectors.diagrams import ViewOptions, sequence_view
from tests.support.evidence import agent, llm, reply, request, tool, trace_of, user

TRACE = trace_of(
    agent("team", question="배상받을 수 있나요?", answer="네.", lasts=9),
    agent("civil", parent="team", lasts=3),
    llm("plan", [user("Q")], request("c1"), parent="civil"),
    tool(
        "get_article", {"article": 750}, "", parent="civil", failed=True, status_message="timeout"
    ),
    agent("chair", parent="team", lasts=2),
    llm("write", [user("Q")], reply("네."), parent="chair"),
)


def test_a_run_is_told_in_order():
    sequence = sequence_view(TRACE, options=ViewOptions(marked={"write": "Read it"}))
    names = {participant.id: participant.label for participant in sequence.participants}
    told = [
        (names[event.over], event.label)
        if hasattr(event, "over")
        else (names[event.source], names[event.target], event.label)
        for event in sequence.events
    ]
    assert told == [
        ("User", "civil", "배상받을 수 있나요?"),
        ("civil", "gpt-4o-mini", "asks"),
        ("gpt-4o-mini", "civil", "calls get_article"),
        ("civil", "get_article", '{"article": 750}'),
        ("get_article", "civil", "Failed: timeout"),
        ("civil", "chair", "hands over"),
        ("chair", "gpt-4o-mini", "asks"),
        ("gpt-4o-mini", "chair", "네."),
        ("chair", "↳ Read it"),
        ("chair", "User", "네."),
    ]


def test_every_span_can_be_named():
    source = to_sequence(sequence_view(TRACE, every_span=True))
    assert all(f": {step.name}\n" in source for step in TRACE.steps)
