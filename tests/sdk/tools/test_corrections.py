import unicodedata

import pytest

from lextrace.tools import Change, ToolInputValidator, corrections
from tests.support.guard_events import guard_events

SCHEMA = {"properties": {"company": {"enum": ["google", "apple"]}}}
FIXES = {"company": [corrections.strip, corrections.aliases({"Google Inc.": "google"})]}
VALIDATOR = ToolInputValidator(SCHEMA, name="filings", corrections=FIXES)


def test_validation_never_corrects():
    assert "Google Inc." in VALIDATOR.validate({"company": "Google Inc."})


def test_declared_corrections_are_applied_to_a_copy_and_recorded():
    sent = {"company": "Google Inc. "}
    with guard_events() as events:
        corrected = VALIDATOR.correct(sent)
    assert (corrected.arguments, corrected.error) == ({"company": "google"}, None)
    assert corrected.changes == (
        Change("company", "Google Inc. ", "Google Inc.", "strip"),
        Change("company", "Google Inc.", "google", "alias"),
    )
    assert sent == {"company": "Google Inc. "}
    assert [(e["action"], e["tool"], e["after"]) for e in events] == [
        ("corrected", "filings", '"Google Inc."'),
        ("corrected", "filings", '"google"'),
    ]
    assert VALIDATOR.correct(corrected.arguments).changes == ()


@pytest.mark.parametrize("sent", [{"company": "gogle"}, {"compny": "google"}, '{"company":"google'])
def test_a_near_miss_is_never_guessed(sent):
    corrected = VALIDATOR.correct(sent)
    assert (corrected.arguments, corrected.changes) == (sent, ())
    assert corrected.error == VALIDATOR.validate(sent) is not None


def test_a_corrected_value_is_validated_again():
    fixes = {"company": corrections.aliases({"Meta": "facebook"})}
    corrected = ToolInputValidator(SCHEMA, corrections=fixes).correct({"company": "Meta"})
    assert 'got "facebook"' in corrected.error


@pytest.mark.parametrize(
    ("correction", "before", "after"),
    [
        (corrections.article, "제3조의2", "3의2"),
        (corrections.article, "제750조 제1항", "제750조 제1항"),
        (corrections.integer, "750", 750),
        (corrections.integer, "0750", "0750"),
        (corrections.integer, "3의2", "3의2"),
        (corrections.nfc, unicodedata.normalize("NFD", "민법"), "민법"),
        (corrections.ignore_case("google"), "GOOGLE", "google"),
        (corrections.ignore_case("google"), ["GOOGLE"], ["GOOGLE"]),
    ],
)
def test_a_ready_correction_changes_the_spelling_and_never_the_meaning(correction, before, after):
    assert correction(before) == after


def test_an_ambiguous_declaration_is_refused():
    with pytest.raises(ValueError, match="another alias"):
        corrections.aliases({"a": "b", "b": "c"})
    with pytest.raises(ValueError, match="only in case"):
        corrections.ignore_case("US", "us")
