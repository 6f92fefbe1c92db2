"""The one reading that a call's fragments allow. Missing text is never supplied."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lextrace._json import parse_object, parse_objects, same
from lextrace._providers.faults import Fault, Reason

_STRING = re.compile(r'"[^"\\]*(?:\\.?[^"\\]*)*"?', re.DOTALL)


class Reading(NamedTuple):
    """Either `arguments`, perhaps with the `recovery` they needed, or a `refusal`."""

    arguments: dict[str, Any] | None = None
    recovery: Fault | None = None
    refusal: Reason | None = None


def read_fragments(fragments: Sequence[str], *, closed: bool) -> Reading:
    """`fragments` are the non-empty pieces of argument text, in order."""
    if not fragments:
        return Reading({}) if closed else Reading(refusal="truncated")
    text = "".join(fragments)
    try:
        objects = parse_objects(text)
    except ValueError:
        objects = []
    if len(objects) == 1:
        return Reading(objects[0])
    if all(_extends(b, a) for a, b in pairwise(fragments)):
        last = whole_object(fragments[-1])
        if last is not None:
            return Reading(last, "cumulative_arguments")
    if not objects:
        return Reading(refusal="truncated" if _left_open(text) else "invalid_json")
    first, *others = objects if objects[0] else objects[1:]
    if all(same(first, other) for other in others):
        return Reading(first, "repeated_arguments")
    return Reading(refusal="conflicting_arguments")


def reconcile(fragments: Sequence[str], done_texts: Sequence[str], *, closed: bool) -> Reading:
    """Hold the fragments against the whole texts with which the provider closed the call."""
    reading = read_fragments(fragments, closed=closed)
    if not fragments:
        done_texts = [text for text in done_texts if text]
    if not done_texts:
        return reading
    done = read_fragments(done_texts[:1], closed=closed)
    text = "".join(fragments)
    extended = any(_extends(done_text, text) for done_text in done_texts)
    if not all(same(whole_object(done_text), done.arguments) for done_text in done_texts):
        return Reading(refusal="contradicted")
    if done.arguments is None:
        return Reading(refusal=done.refusal if extended else "contradicted")
    if same(reading.arguments, done.arguments):
        return reading
    if extended:
        return Reading(done.arguments, "arguments_from_done")
    return Reading(refusal="contradicted")


def whole_object(text: str) -> dict[str, Any] | None:
    try:
        return parse_object(text)
    except ValueError:
        return None


def _extends(text: str, prefix: str) -> bool:
    """Compared in UTF-16, since the prefix may end in half a character."""
    long, short = (each.encode("utf-16-le", "surrogatepass") for each in (text, prefix))
    return long.startswith(short)


def _left_open(text: str) -> bool:
    structure = _STRING.sub("", text)
    return structure.count("{") > structure.count("}")
