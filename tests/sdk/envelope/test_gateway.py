import pytest

from lextrace import Envelope, Metadata, use_metadata
from lextrace.envelope import Gateway, MetadataError


def test_every_wrong_field_is_named_at_once(reported):
    gateway = Gateway(
        ["correlation_id", "origin", "gateway.route"],
        rules={"reasoning_effort": ["low", "high"], "absent": ["x"]},
        name="egress",
    )
    with pytest.raises(MetadataError) as raised:
        gateway.admit({"origin": " ", "gateway": "direct", "reasoning_effort": "max"})
    assert raised.value.problems == {
        "correlation_id": "is missing",
        "origin": "is blank",
        "gateway.route": "is missing",
        "reasoning_effort": "is 'max', not one of ['low', 'high']",
    }
    assert reported() == [
        {"name": "gateway", "action": "refused", "gateway": "egress", "field": field}
        for field in raised.value.problems
    ]


def test_a_context_is_checked_once_and_passes_by_reference(reported):
    checked = []
    gateway = Gateway("correlation_id", rules={"correlation_id": checked.append})
    context = Metadata(correlation_id="c1")
    chunks = [Envelope("ai", word, metadata=context) for word in "가나다"]
    assert all(gateway.admit(chunk) is chunk for chunk in chunks)
    with use_metadata(context):
        assert gateway.admit() is context
    assert (checked, reported()) == (["c1"], [{"name": "gateway", "action": "admitted"}])


def test_what_was_checked_is_what_is_returned():
    fields = {"retries": 0, "cached": False}
    admitted = Gateway(fields).admit(fields)
    fields.clear()
    assert admitted == {"retries": 0, "cached": False}


def test_one_gateways_word_does_not_bind_another_or_a_later_context():
    lax, strict = Gateway(), Gateway(["origin"])
    for _ in range(20):  # A freed context's address is soon used again.
        strict.admit({"origin": "intake"})
        with pytest.raises(MetadataError):
            strict.admit(lax.admit({"other": 1}))


def test_a_rule_that_answers_yes_or_no_is_refused():
    with pytest.raises(TypeError, match="None or a message"):
        Gateway(rules={"origin": str.isascii}).admit({"origin": "접수"})
