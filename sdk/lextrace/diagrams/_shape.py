"""The shape of a graph, found without recursion, so that depth is no limit."""

from collections import defaultdict, deque

from lextrace.diagrams._schema import Edge, Graph


def spanning_forest(graph: Graph) -> dict[str, str | None]:
    """Each node's parent, in breadth-first order."""
    targets = defaultdict(list)
    for edge in graph.edges:
        targets[edge.source].append(edge.target)
    entered = {edge.target for edge in graph.edges if edge.kind != "loop"}
    parents: dict[str, str | None] = {}

    def grow(tops: list[str]) -> None:
        parents.update(dict.fromkeys(tops))
        queue = deque(tops)
        while queue:
            source = queue.popleft()
            for target in targets[source]:
                if target not in parents:
                    parents[target] = source
                    queue.append(target)

    grow([node.id for node in graph.nodes if node.id not in entered])
    for node in graph.nodes:  # What is left hangs on a cycle.
        if node.id not in parents:
            grow([node.id])
    return parents


def passing_callees(graph: Graph) -> set[Edge]:
    """Flow that leaves a caller. It is drawn longer, so that what comes next is below the calls."""
    callers = {edge.source for edge in graph.edges if edge.kind == "call"}
    return {edge for edge in graph.edges if edge.kind == "flow" and edge.source in callers}
