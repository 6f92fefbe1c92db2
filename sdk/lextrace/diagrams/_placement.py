"""Positions, in linear time, for graphs that Graphviz's `dot` would take minutes to lay out."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from lextrace.diagrams._schema import Graph
from lextrace.diagrams._shape import spanning_forest

Point = tuple[float, float]
Size = tuple[float, float]

_DOT_NODES = 400
_DOT_SPARE_EDGES = 80
_DOT_RANKS_PASSED = 800  # The time that dot takes grows with the square of this.
_RING_NODES = 100
_INDENT = 36
_GAP = 18
_ARROWHEAD = 7


class Placement(NamedTuple):
    centres: Mapping[str, Point]
    routes: Mapping[tuple[str, str], list[Point]]  # Corners, then the tip. Others run straight.


def is_too_large_for_dot(graph: Graph) -> bool:
    nodes = len(graph.nodes)
    if nodes > _DOT_NODES or len(graph.edges) > 2 * nodes + _DOT_SPARE_EDGES:
        return True
    return _ranks_passed(graph) > _DOT_RANKS_PASSED


def _ranks_passed(graph: Graph) -> int:
    """How often an edge passes a rank without ending in it, if nodes are listed as they flow."""
    order = {node.id: index for index, node in enumerate(graph.nodes)}
    pairs = sorted(sorted((order[edge.source], order[edge.target])) for edge in graph.edges)
    ranks = [0] * len(order)
    for upper, lower in pairs:
        if upper != lower:
            ranks[lower] = max(ranks[lower], ranks[upper] + 1)
    return sum(max(0, ranks[lower] - ranks[upper] - 1) for upper, lower in pairs)


def place(graph: Graph, sizes: Mapping[str, Size]) -> Placement:
    """All lengths are in points."""
    return _ring(sizes) if len(graph.nodes) <= _RING_NODES else _outline(graph, sizes)


def _ring(sizes: Mapping[str, Size]) -> Placement:
    arcs = {id: math.hypot(*size) + _GAP for id, size in sizes.items()}
    circumference = sum(arcs.values())
    radius = max(circumference / math.tau, *arcs.values())
    centres, travelled = {}, 0.0
    for id, arc in arcs.items():
        angle = math.tau * (travelled + arc / 2) / circumference
        centres[id] = (radius * math.sin(angle), radius * math.cos(angle))
        travelled += arc
    return Placement(centres, {})


def _outline(graph: Graph, sizes: Mapping[str, Size]) -> Placement:
    """One node to a row, indented under its parent. A chain runs straight down."""
    parents = spanning_forest(graph)
    children = defaultdict(list)
    for id, parent in parents.items():
        children[parent].append(id)
    centres, routes = {}, {}
    feet: dict[str, Point] = {}
    top = 0.0
    stack = [(id, 0.0) for id in reversed(children[None])]
    while stack:
        id, left = stack.pop()
        width, height = sizes[id]
        middle = top - height / 2
        centres[id] = (left + width / 2, middle)
        feet[id] = (left + _INDENT / 2, top - height)
        if (parent := parents[id]) is not None:
            x = feet[parent][0]
            beside = [(x, middle), (left - _ARROWHEAD, middle), (left, middle)]
            below = [(x, top + _ARROWHEAD), (x, top)]
            routes[parent, id] = [feet[parent], *(beside if left > x else below)]
        in_chain = len(children[id]) == 1 == len(children[parent])
        stack += ((child, left + (0 if in_chain else _INDENT)) for child in reversed(children[id]))
        top -= height + _GAP
    return Placement(centres, routes)
