"""Token counts, from any provider's usage object."""

from collections.abc import Mapping
from typing import Any

from lextrace._providers.protocol import listed

Usage = Mapping[str, Any]

# Each count is the sum of the first group of keys that the provider reports.
_COUNTS = {
    "input_tokens": (
        ("prompt_tokens",),
        ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        ("prompt_token_count", "tool_use_prompt_token_count"),
        ("total_input_tokens", "total_tool_use_tokens"),
        ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    ),
    "output_tokens": (
        ("completion_tokens",),
        ("output_tokens", "candidates_token_count", "thoughts_token_count"),
        ("total_output_tokens", "total_thought_tokens"),
        ("outputTokens",),
    ),
    "cache_read.input_tokens": (
        ("cache_read_input_tokens", "cached_content_token_count"),
        ("total_cached_tokens", "cacheReadInputTokens"),
        ("input.cached_tokens", "input.cache_read"),
    ),
    "cache_write.input_tokens": (
        ("cache_creation_input_tokens", "cacheWriteInputTokens"),
        ("input.cache_write_tokens", "input.cache_creation"),
    ),
    "cache_write_1h_tokens": (("input.ephemeral_1h_input_tokens",),),
    "reasoning.output_tokens": (
        ("thoughts_token_count", "total_thought_tokens"),
        ("output.reasoning_tokens", "output.reasoning", "output.thinking_tokens"),
    ),
    "input_audio_tokens": (("input.audio_tokens", "input.audio"),),
    "output_audio_tokens": (("output.audio_tokens", "output.audio"),),
    "web_search_requests": (("tools.web_search_requests",),),
}
_ALWAYS = ("input_tokens", "output_tokens", "cache_read.input_tokens")  # Even when they are 0.
_DETAILS = {  # Nested objects, and the prefix that their keys have above.
    "prompt_tokens_details": "input",
    "input_tokens_details": "input",
    "input_token_details": "input",
    "input_tokens_by_modality": "input",
    "cache_creation": "input",
    "completion_tokens_details": "output",
    "output_tokens_details": "output",
    "output_token_details": "output",
    "candidates_tokens_details": "output",
    "output_tokens_by_modality": "output",
    "server_tool_use": "tools",
}


def token_counts(usage: Usage) -> dict[str, int]:
    """By the GenAI convention's names. Input and output are totals that include the others.

    >>> token_counts({"input_tokens": 5, "cache_read_input_tokens": 90, "output_tokens": 2})
    {'input_tokens': 95, 'output_tokens': 2, 'cache_read.input_tokens': 90}
    """
    counts = _own_counts(usage)
    for iteration in listed(usage.get("iterations")):
        # Anthropic bills a compaction, but leaves it out of the totals.
        if isinstance(iteration, Mapping) and iteration.get("type") == "compaction":
            for name, count in _own_counts(iteration).items():
                counts[name] = counts.get(name, 0) + count
    return counts


def _own_counts(usage: Usage) -> dict[str, int]:
    flat = {key: value for key, value in usage.items() if isinstance(value, int)}
    for key in usage.keys() & _DETAILS.keys():
        flat |= {f"{_DETAILS[key]}.{name}": count for name, count in _details(usage[key]).items()}
    counts: dict[str, int] = {}
    for name, groups in _COUNTS.items():
        for group in groups:
            found = [flat[key] for key in group if key in flat]
            if found and not counts.get(name) and (any(found) or name in _ALWAYS):
                counts[name] = sum(found)
    return counts


def _details(details: Any) -> dict[str, int]:
    if not isinstance(details, Mapping):  # Gemini lists a count for each modality.
        details = {
            str(each.get("modality")).lower(): each.get("tokenCount", each.get("tokens"))
            for each in listed(details)
            if isinstance(each, Mapping)
        }
    return {name: count for name, count in details.items() if isinstance(count, int)}
