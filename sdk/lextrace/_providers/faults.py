"""Why a call is refused, and what can be wrong with a stream that is still usable."""

from collections.abc import Mapping
from typing import Literal

Reason = Literal[
    "truncated",
    "invalid_json",
    "conflicting_arguments",
    "unclear_owner",
    "contradicted",
    "missing_name",
    "unknown_tool",
    "schema",
]
Fault = Literal[
    "irregular_index",
    "repeated_header",
    "cumulative_arguments",
    "repeated_arguments",
    "arguments_from_done",
    "no_finish",
    "error_event",
    "split_surrogate",
    "repeated_usage",
]


# Each reason, as the model is told it.
CAUSES: Mapping[Reason, str] = {
    "truncated": "Its arguments were cut off before they ended.",
    "invalid_json": "Its arguments are not one valid JSON object.",
    "conflicting_arguments": "It came with more than one set of arguments, and they differ.",
    "unclear_owner": "Its arguments were mixed up with those of another call.",
    "contradicted": "It arrived in two versions that differ.",
    "missing_name": "It names no tool.",
    # These two when it is the provider that says so, and gives no particulars.
    "unknown_tool": "It is not a call of any tool on offer.",
    "schema": "The response that holds it does not meet its schema.",
}
