"""Turn a model's stream into text and tool calls that are safe to run."""

from lextrace._providers.draft import ToolCallDelta
from lextrace.streams._assembler import Assembler, aassemble, assemble
from lextrace.streams._results import Assembly, Chunk, RefusedCall, ToolCall

__all__ = [
    "Assembler",
    "Assembly",
    "Chunk",
    "RefusedCall",
    "ToolCall",
    "ToolCallDelta",
    "aassemble",
    "assemble",
]
