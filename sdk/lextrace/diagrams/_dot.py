"""Graph to Graphviz DOT."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from graphviz import Digraph
from markupsafe import escape

from lextrace.diagrams import _palette as palette
from lextrace.diagrams._placement import Placement, Point, Size, is_too_large_for_dot, place
from lextrace.diagrams._schema import Edge, Graph, Node
from lextrace.diagrams._shape import passing_callees
from lextrace.diagrams._text import ems, lines

FONT = "Helvetica,Arial,sans-serif"
_POINTS_PER_INCH = 72
_PADDING = (10, 7)
_BOLD_WIDENING = 1.13


class _Style(NamedTuple):
    size: int
    colour: palette.Colour
    bold: bool = False
    wrap: int = 48


_Row = tuple[str, _Style]

_TITLE = _Style(13, palette.INK, bold=True, wrap=40)
_DETAIL = _Style(11, palette.MUTED)
_FRAME = _Style(12, palette.MUTED, bold=True)
_NOTE = _Style(11, palette.MUTED, wrap=90)


def to_dot(graph: Graph) -> str:
    """Return DOT source with every node and edge. A large graph carries its own positions."""
    names = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
    is_placed = is_too_large_for_dot(graph)
    titles: dict[str | None, list[_Row]] = defaultdict(list)
    if is_placed:  # No frames are drawn, so each node names its groups.
        for group in graph.groups:
            titles[group.id] = titles[group.parent] + _rows([group.label], _FRAME)
    rows = {
        node.id: titles[node.group] + _rows([node.label], _TITLE) + _rows(node.details, _DETAIL)
        for node in graph.nodes
    }
    sizes = {id: _size(each) for id, each in rows.items()}
    placement = place(graph, sizes) if is_placed else None

    dot = _canvas(graph, placed=is_placed)
    frames = {group.id: Digraph(f"cluster_{index}") for index, group in enumerate(graph.groups)}
    for node in graph.nodes:
        look = _node_look(node)
        if placement:
            width, height = (f"{length / _POINTS_PER_INCH:.2f}" for length in sizes[node.id])
            look.update(pos=_point(placement.centres[node.id]), width=width, height=height)
        holder = dot if node.group is None or placement else frames[node.group]
        align = "center" if len(rows[node.id]) == 1 else "left"
        holder.node(names[node.id], _table(rows[node.id], align), **look)
    if not placement:
        _add_frames(dot, graph, frames)
    stretched = passing_callees(graph)
    has_calls = any(edge.kind == "call" for edge in graph.edges)
    for edge in graph.edges:
        ends, look = (names[edge.source], names[edge.target]), _edge_look(edge, placement)
        if edge in stretched:
            look["minlen"] = "2"
        if edge.kind == "flow" and has_calls:  # The main line stays straight; calls hang beside it.
            look["weight"] = "4"
        elif edge.kind == "loop" and not placement:  # Or dot may turn another edge round instead.
            ends, look["dir"] = ends[::-1], "back"
        dot.edge(*ends, **look)
    return str(dot.source)


def _canvas(graph: Graph, *, placed: bool) -> Digraph:
    dot = Digraph()
    dot.attr(bgcolor="transparent", fontname=FONT, pad="0.1")
    if placed:
        dot.attr(layout="nop2", splines="line", outputorder="edgesfirst")
    else:
        rankdir = "TB" if graph.direction == "down" else "LR"
        dot.attr(rankdir=rankdir, nodesep="0.3", ranksep="0.4", nslimit="8")
    if notes := _rows(graph.notes, _NOTE):
        dot.attr(label=_table(notes), labelloc="t", labeljust="l")
    margin = ",".join(f"{length / _POINTS_PER_INCH:.2f}" for length in _PADDING)
    dot.attr("node", shape="box", style="rounded,filled", fontname=FONT, margin=margin)
    dot.attr("edge", color=palette.LINE.light, fontname=FONT, arrowsize="0.7", penwidth="1.2")
    return dot


def _add_frames(dot: Digraph, graph: Graph, frames: dict[str, Digraph]) -> None:
    inside: dict[str | None, list[Digraph]] = defaultdict(list)
    for group in reversed(graph.groups):  # A subgraph is copied when added, so children go first.
        frame = frames[group.id]
        frame.attr(
            label=_table(_rows([group.label], _FRAME)),
            labeljust="l",
            style="rounded,filled",
            fillcolor=palette.FRAME.fill.light,
            color=palette.FRAME.border.light,
            margin="12",
        )
        for child in reversed(inside[group.id]):
            frame.subgraph(child)
        inside[group.parent].append(frame)
    for frame in reversed(inside[None]):
        dot.subgraph(frame)


def _node_look(node: Node) -> dict[str, str]:
    fill, border = palette.paint(node)
    look = {"fillcolor": fill.light, "color": border.light}
    if node.mark:
        look["penwidth"] = "2"
    if (node.mark or node.kind) in palette.DASHED:
        look["style"] = "rounded,filled,dashed"
    return look


def _edge_look(edge: Edge, placement: Placement | None) -> dict[str, str]:
    look = {}
    if rows := _rows([edge.label], _DETAIL):
        look["label"] = _table(rows, "right" if len(rows) == 1 else "left")
    if edge.kind == "call":
        look["style"] = "dashed"
    if (colour := palette.line(edge)) != palette.LINE:
        look["color"] = colour.light
    if placement and (route := placement.routes.get((edge.source, edge.target))):
        *corners, tip = route
        # A straight piece is a Bézier curve whose control points lie on its ends.
        curve = [corners[0], *(p for start, end in pairwise(corners) for p in (start, end, end))]
        look["pos"] = f"e,{_point(tip)} {' '.join(map(_point, curve))}"
        if rows:
            look["lp"] = _point((tip[0] + _size(rows)[0] / 2, tip[1] + 9))
    return look


def _rows(texts: Iterable[str], style: _Style) -> list[_Row]:
    return [(line, style) for text in texts for line in lines(text, style.wrap)]


def _row_size(text: str, style: _Style) -> tuple[int, int]:
    """An estimate that holds where the server lacks the fonts that the reader's browser has."""
    width = ems(text) * style.size * (_BOLD_WIDENING if style.bold else 1)
    return min(round(width), 9999), style.size + 4


def _size(rows: list[_Row]) -> Size:
    sizes = [_row_size(*row) for row in rows] or [(0, 0)]
    width = max(width for width, _ in sizes) + 2 * _PADDING[0]
    return max(width, 54), max(sum(height for _, height in sizes) + 2 * _PADDING[1], 36)


def _table(rows: list[_Row], align: str = "left") -> str:
    cells = []
    for text, style in rows:
        # Graphviz expands \N and its like even here, and version 2 rejects a lone bracket.
        markup = str(escape(text.replace("\\", "\\\\"))).replace("]", "&#93;")
        markup = f"<b>{markup}</b>" if style.bold else markup
        width, height = _row_size(text, style)
        font = f'<font point-size="{style.size}" color="{style.colour.light}">{markup}</font>'
        cells.append(f'<tr><td align="{align}" width="{width}" height="{height}">{font}</td></tr>')
    if not cells:
        return ""
    return f'<<table border="0" cellspacing="0" cellpadding="0">{"".join(cells)}</table>>'


def _point(point: Point) -> str:
    return f"{point[0]:.0f},{point[1]:.0f}"
