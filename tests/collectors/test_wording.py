from collections import Counter
from string import Formatter

from lextrace_collectors.wording import catalogue, entries, say, topics


def placeholders(sentence):
    return {name for _, name, _, _ in Formatter().parse(sentence) if name}


def test_no_entry_is_defined_twice():
    keys = Counter(key for topic in topics() for key, _ in entries(topic))
    assert [key for key, count in keys.items() if count > 1] == []


def test_every_entry_has_korean_that_needs_no_more_than_the_english():
    assert [key for key, entry in catalogue().items() if "ko" not in entry] == []
    greedy = [
        key
        for key, entry in catalogue().items()
        if not placeholders(entry["ko"]) <= placeholders(entry["en"])
    ]
    assert greedy == []


def test_an_unknown_name_falls_back_without_being_read_as_a_template():
    assert say("field.{route}", "ko", fallback="{route}") == "{route}"
