"""Token counts, under each provider's names."""

from collections.abc import Mapping
from typing import Any


def token_counts(usage: Mapping[str, Any]) -> tuple[int | None, int | None, int | None]:
    """Input, output and cached tokens. As in the convention, the first two are totals."""

    def total(*keys: str) -> int | None:
        counts = [count for key in keys if isinstance(count := usage.get(key), int)]
        return sum(counts) if counts else None

    held = map(usage.get, ("prompt_tokens_details", "input_tokens_details", "input_token_details"))
    details = next((each for each in held if each and isinstance(each, Mapping)), None) or {}
    return (
        total("prompt_tokens")
        or total("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        or total("prompt_token_count", "tool_use_prompt_token_count"),
        total("completion_tokens")
        or total("output_tokens", "candidates_token_count", "thoughts_token_count"),
        total("cache_read_input_tokens", "cached_content_token_count")
        or details.get("cached_tokens", details.get("cache_read")),
    )
