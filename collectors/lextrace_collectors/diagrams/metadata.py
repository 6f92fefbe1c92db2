"""The values that a reader chooses to see in labels, by a dotted path that reaches into JSON."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import orjson

from lextrace_collectors.model.trace import Step, Trace

# The same under every convention, unlike attribute names.
FIELDS = (
    "model",
    "provider",
    "reasoning_effort",
    "finish_reason",
    "input_tokens",
    "output_tokens",
    "response_id",
    "correlation_id",
    "service",
)
_SAMPLED_STEPS = 200
_OFFERED_LENGTH = 2_000  # Longer values are content, not metadata.
_OFFERED_DEPTH = 3


def metadata_values(step: Step, key: str) -> list[str]:
    """The step's value for the key or, failing that, the distinct values of its chunks."""
    if key in FIELDS and (own := getattr(step, key)) not in (None, ""):
        return [_text(own)]
    for source in (*_sources(step), step.metadata, step.span.resource):
        if (value := _find(source, key)) is not None:
            return [_text(value)]
    values = (_find(chunk.fields, key) for chunk in step.chunks)
    return list(dict.fromkeys(_text(value) for value in values if value is not None))


def metadata_keys(trace: Trace) -> list[str]:
    """Keys worth offering in a picker, from a sample of the steps. Any other key works too."""
    steps = trace.steps[:: len(trace.steps) // _SAMPLED_STEPS + 1]
    common = [name for name in FIELDS if any(getattr(step, name) for step in steps)]
    found: set[str] = set()
    for step in steps:
        for source in (*_sources(step), *(chunk.fields for chunk in step.chunks[:3])):
            found.update(_paths(source, "", _OFFERED_DEPTH))
    others = sorted(found.difference(common))
    return common + sorted(others, key=lambda key: not key.startswith("metadata"))


def _sources(step: Step) -> tuple[Mapping[str, Any], ...]:
    attached = {"metadata": step.metadata} if step.metadata else {}
    return attached, step.span.attributes


def _paths(fields: Mapping[str, Any], prefix: str, depth: int) -> Iterator[str]:
    for name, value in islice(fields.items(), 200):
        is_long = isinstance(value, str) and len(value) > _OFFERED_LENGTH
        if is_long or any(part.isdigit() for part in name.split(".")):
            continue
        yield prefix + name
        if depth > 1 and isinstance(inner := _opened(value), Mapping):
            yield from _paths(inner, f"{prefix}{name}.", depth - 1)


def _find(value: Any, path: str) -> Any:
    """Names may hold dots themselves, so the longest name that starts the path is followed."""
    while True:
        value = _opened(value)
        if isinstance(value, list | tuple):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, Mapping):
            return None
        if path in value:
            return value[path]
        name = path
        while name and name not in value:
            name = name.rpartition(".")[0]
        if not name:  # Exporters flatten an object into one attribute for each member.
            start = f"{path}."
            members = {k.removeprefix(start): v for k, v in value.items() if k.startswith(start)}
            return members or None
        value, path = value[name], path[len(name) + 1 :]


def _opened(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:  # Prose, or JSON that an attribute limit cut short.
            return value
    return value


def _text(value: Any) -> str:
    if isinstance(value, str) and "\\u" not in value:
        return value
    opened = _opened(value)  # Hangul is unreadable as \u escapes.
    if isinstance(opened, str):
        return opened
    try:
        return json.dumps(opened, ensure_ascii=False, default=str)
    except RecursionError:
        return value if isinstance(value, str) else "…"
