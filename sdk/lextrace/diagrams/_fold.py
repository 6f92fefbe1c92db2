"""Make a graph smaller, keep what is marked, and say what was left out."""

from collections import defaultdict
from dataclasses import replace

from lextrace.diagrams._schema import DiagramError, Edge, Graph, Group, Node, gravity
from lextrace.diagrams._shape import spanning_forest

# Layout time grows steeply with the arrows beyond one for each node.
SPARE_EDGES = 40


def fold(graph: Graph, nodes: int = 150) -> Graph:
    """Return a graph of at most `nodes` boxes and few crossing arrows; a small one is unchanged.

    Marked nodes stay first, then terminals, then those nearest the top. The others become
    "N more" boxes, which inherit their refs.
    """
    if nodes < 3:
        raise DiagramError(f"a graph cannot be folded to fewer than 3 nodes, not {nodes}")
    if len(graph.nodes) > nodes:
        graph = _fold_nodes(graph, nodes)
    if len(graph.edges) > len(graph.nodes) + SPARE_EDGES:
        graph = _thin_edges(graph)
    return graph


def _fold_nodes(graph: Graph, limit: int) -> Graph:
    parents = spanning_forest(graph)
    by_id = {node.id: node for node in graph.nodes}
    ranked = sorted(parents, key=lambda id: (gravity(by_id[id].mark), by_id[id].kind != "terminal"))
    count = limit - 1
    while True:
        kept = set(ranked[:count])
        hidden = _hidden_under(parents, kept)
        if count + len(hidden) <= limit:
            break
        count -= (count + len(hidden) - limit + 1) // 2

    shown = [node for node in graph.nodes if node.id in kept]
    stand_in = {id: id for id in kept}
    for ids in hidden.values():
        members = sorted((by_id[id] for id in ids), key=lambda node: gravity(node.mark))
        stand_in.update(dict.fromkeys(ids, ids[0]))
        label = graph.wording.more.format(count=f"{len(ids):,}")
        refs = tuple(ref for member in members for ref in member.refs)
        shown.append(Node(ids[0], label, kind="folded", mark=members[0].mark, refs=refs))

    between_kept, joined = [], {}
    for edge in graph.edges:
        source, target = stand_in[edge.source], stand_in[edge.target]
        if source in kept and target in kept:
            between_kept.append(edge)
        elif source != target:
            joined[source, target] = Edge(source, target, kind=edge.kind)
    note = graph.wording.folded.format(shown=f"{count:,}", total=f"{len(graph.nodes):,}")
    return replace(
        graph,
        nodes=tuple(shown),
        edges=(*between_kept, *joined.values()),
        groups=_groups_in_use(graph, shown),
        notes=(*graph.notes, note),
    )


def _hidden_under(parents: dict[str, str | None], kept: set[str]) -> dict[str | None, list[str]]:
    """The nodes that are not kept, by their nearest kept ancestor."""
    anchors: dict[str | None, str | None] = {None: None}
    hidden = defaultdict(list)
    for id, parent in parents.items():
        anchors[id] = id if id in kept else anchors[parent]
        if id not in kept:
            hidden[anchors[id]].append(id)
    return hidden


def _groups_in_use(graph: Graph, nodes: list[Node]) -> tuple[Group, ...]:
    used = {node.group for node in nodes}
    for group in reversed(graph.groups):
        if group.id in used:
            used.add(group.parent)
    return tuple(group for group in graph.groups if group.id in used)


def _thin_edges(graph: Graph) -> Graph:
    parents = spanning_forest(graph)
    spanning, spare = [], []
    for index, edge in enumerate(graph.edges):
        if parents.get(edge.target) == edge.source:
            del parents[edge.target]
            spanning.append(index)
        else:
            spare.append(index)
    spare.sort(key=lambda index: (gravity(graph.edges[index].mark), -graph.edges[index].weight))
    edges = tuple(graph.edges[index] for index in sorted(spanning + spare[:SPARE_EDGES]))
    note = graph.wording.thinned.format(count=f"{len(graph.edges) - len(edges):,}")
    return replace(graph, edges=edges, notes=(*graph.notes, note))
