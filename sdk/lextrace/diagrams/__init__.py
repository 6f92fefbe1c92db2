"""Typed diagrams, and encoders that show every label exactly as it was given.

>>> graph = Graph((Node("a", "router"), Node("b", "민법 제750조")), (Edge("a", "b"),))
>>> to_mermaid(graph).splitlines()[:2]
['flowchart TB', '  n0("router")']
"""

from lextrace.diagrams._dot import to_dot
from lextrace.diagrams._flowchart import to_mermaid
from lextrace.diagrams._fold import fold
from lextrace.diagrams._html import to_html
from lextrace.diagrams._schema import (
    DiagramError,
    Direction,
    Edge,
    EdgeKind,
    Graph,
    Group,
    Mark,
    Message,
    Node,
    NodeKind,
    Note,
    Participant,
    Sequence,
    Wording,
)
from lextrace.diagrams._sequence import to_sequence
from lextrace.diagrams._svg import to_svg

__all__ = [
    "DiagramError",
    "Direction",
    "Edge",
    "EdgeKind",
    "Graph",
    "Group",
    "Mark",
    "Message",
    "Node",
    "NodeKind",
    "Note",
    "Participant",
    "Sequence",
    "Wording",
    "fold",
    "to_dot",
    "to_html",
    "to_mermaid",
    "to_sequence",
    "to_svg",
]
