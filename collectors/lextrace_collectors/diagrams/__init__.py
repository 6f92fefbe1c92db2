"""A trace and its findings as diagrams, ready for the encoders of `lextrace.diagrams`."""

from lextrace_collectors.diagrams.agents import agent_view
from lextrace_collectors.diagrams.captions import ViewOptions, graph_wording
from lextrace_collectors.diagrams.metadata import metadata_keys
from lextrace_collectors.diagrams.sequence import sequence_view
from lextrace_collectors.diagrams.spans import spans_view

__all__ = [
    "ViewOptions",
    "agent_view",
    "graph_wording",
    "metadata_keys",
    "sequence_view",
    "spans_view",
]
