"""A request's sampling settings, under the names of OpenTelemetry's GenAI convention."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers.fields import fields

_HOLDERS = ("generationConfig", "generation_config", "inferenceConfig")
_SPELLINGS = {
    "max_tokens": (
        *("max_tokens", "max_completion_tokens", "max_output_tokens"),
        *("maxOutputTokens", "maxTokens"),
    ),
    "temperature": ("temperature",),
    "top_p": ("top_p", "topP"),
    "top_k": ("top_k", "topK"),
    "frequency_penalty": ("frequency_penalty", "frequencyPenalty"),
    "presence_penalty": ("presence_penalty", "presencePenalty"),
    "seed": ("seed",),
    "choice.count": ("n", "candidate_count", "candidateCount"),
    "stop_sequences": ("stop", "stop_sequences", "stopSequences"),
}
_NAMES = {key: name for name, keys in _SPELLINGS.items() for key in keys}


def read_settings(request: Mapping[str, Any]) -> dict[str, Any]:
    """
    >>> read_settings({"generationConfig": {"maxOutputTokens": 9, "temperature": 0}})
    {'max_tokens': 9, 'temperature': 0}
    """
    found: dict[str, Any] = {}
    for holder in (request, *(fields(request[key]) for key in _HOLDERS if key in request)):
        for key, value in holder.items():
            name = _NAMES.get(key)
            if name == "stop_sequences" and value:
                found[name] = list(map(str, value if isinstance(value, list | tuple) else [value]))
            elif name and isinstance(value, int | float):
                found[name] = value
    return found
