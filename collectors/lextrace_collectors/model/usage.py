"""The parts of a model call's tokens that have rates of their own."""

from msgspec import Struct


class Usage(Struct, frozen=True):
    """Each count lies inside the step's `input_tokens` or `output_tokens`."""

    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # The part of `cache_write` that is kept for an hour.
    input_audio: int = 0
    output_audio: int = 0
    output_image: int = 0
    reasoning: int = 0
    web_searches: int = 0  # Requests, not tokens.
