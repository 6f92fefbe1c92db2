"""Graph to Mermaid flowchart."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from lextrace.diagrams import _palette as palette
from lextrace.diagrams._fold import fold
from lextrace.diagrams._mermaid import MAX_EDGES, SHORT_LABEL, fits, flowchart_text
from lextrace.diagrams._schema import DiagramError, Edge, Graph, Node
from lextrace.diagrams._shape import passing_callees
from lextrace.diagrams._text import shorten

_SHAPES = {"terminal": "([{}])", "tool": "[[{}]]", "retriever": "[({})]", "source": "[{}]"}
_ARROWS = {"flow": "-->", "call": "-.->", "loop": "-->"}
_MAX_NODES = 5_000  # No more than this many of the shortest nodes fit in Mermaid's text size.
_SPARE_EDGES = 120  # Mermaid 12 accepts more crossing arrows, but freezes the page over them.
_FOLDED_NODES = 200


def to_mermaid(graph: Graph) -> str:
    """Return Mermaid source. A graph past Mermaid's limits is folded, and says so in a note."""
    edges = min(MAX_EDGES, len(graph.nodes) + _SPARE_EDGES)
    within = len(graph.edges) <= edges and len(graph.nodes) <= _MAX_NODES
    if within and fits(source := _source(graph)):
        return source
    limit = _FOLDED_NODES
    while limit >= 3:
        if fits(source := _source(_shortened(fold(graph, limit)))):
            return source
        limit = limit * 2 // 3
    raise DiagramError("the notes and group titles alone are longer than Mermaid allows")


def _shortened(graph: Graph) -> Graph:
    def short(text: str) -> str:
        return shorten(text, SHORT_LABEL)

    shorter = replace(
        graph,
        nodes=tuple(
            replace(node, label=short(node.label), details=tuple(map(short, node.details[:8])))
            for node in graph.nodes
        ),
        edges=tuple(replace(edge, label=short(edge.label)) for edge in graph.edges),
        groups=tuple(replace(group, label=short(group.label)) for group in graph.groups),
        notes=tuple(map(short, graph.notes)),
    )
    if shorter == graph:
        return graph
    return replace(shorter, notes=(*shorter.notes, graph.wording.shortened))


def _source(graph: Graph) -> str:
    names = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
    stretched = passing_callees(graph)
    body = [*_boxes(graph, names)]
    body += (_arrow(edge, names, is_long=edge in stretched) for edge in graph.edges)
    if graph.notes:
        body.append(f"note[{flowchart_text(chr(10).join(graph.notes))}]")
    body += _styles(graph, names)
    header = "flowchart TB" if graph.direction == "down" else "flowchart LR"
    return "\n  ".join([header, *body]) + "\n"


def _boxes(graph: Graph, names: dict[str, str]) -> Iterator[str]:
    nodes, groups = defaultdict(list), defaultdict(list)
    for node in graph.nodes:
        nodes[node.group].append(node)
    for index, group in enumerate(graph.groups):
        groups[group.parent].append((index, group))

    def inside(parent: str | None) -> Iterator[str]:
        for node in nodes[parent]:
            yield names[node.id] + _box(node)
        for index, group in groups[parent]:
            yield f"subgraph g{index}[{flowchart_text(group.label)}]"
            yield from (f"  {line}" for line in inside(group.id))
            yield "end"

    return inside(None)


def _box(node: Node) -> str:
    text = flowchart_text("\n".join((node.label, *node.details)))
    return _SHAPES.get(node.kind, "({})").format(text)


def _arrow(edge: Edge, names: dict[str, str], *, is_long: bool) -> str:
    arrow = "--->" if is_long else _ARROWS[edge.kind]
    label = f"|{flowchart_text(edge.label)}|" if edge.label else ""
    return f"{names[edge.source]} {arrow}{label} {names[edge.target]}"


def _styles(graph: Graph, names: dict[str, str]) -> Iterator[str]:
    """Fill and text colour are set together, so that boxes read under any viewer's theme."""
    classes = defaultdict(list)
    for node in graph.nodes:
        classes[node.mark or node.kind].append(node)
    for name, nodes in classes.items():
        fill, border = palette.paint(nodes[0])
        style = f"fill:{fill.light},stroke:{border.light},color:{palette.INK.light}"
        style += ",stroke-width:2px" if nodes[0].mark else ""
        style += ",stroke-dasharray:5 3" if name in palette.DASHED else ""
        # Mermaid's own style sheet uses some of these names.
        yield f"classDef is_{name} {style}"
        yield f"class {','.join(names[node.id] for node in nodes)} is_{name}"
    if graph.groups:
        frames = ",".join(f"g{index}" for index in range(len(graph.groups)))
        yield f"classDef frame fill:none,stroke:{palette.KINDS['step'].border.light}"
        yield f"class {frames} frame"
    if graph.notes:
        yield "style note fill:none,stroke:none"
    coloured = defaultdict(list)
    for index, edge in enumerate(graph.edges):
        if edge.mark or edge.kind == "loop":
            coloured[palette.line(edge).light].append(str(index))
    for colour, indexes in coloured.items():
        yield f"linkStyle {','.join(indexes)} stroke:{colour},stroke-width:2px"
