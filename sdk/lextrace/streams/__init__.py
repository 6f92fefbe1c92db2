"""Turn a model's stream into text and tool calls that are safe to run."""

from lextrace.streams._assembler import Assembler, aassemble, assemble
from lextrace.streams._results import Assembly, Chunk, RefusedCall, ToolCall, ToolCallDelta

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
