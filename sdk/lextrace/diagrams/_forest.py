"""A spanning forest of a graph, found without recursion, so that depth is no limit."""

from collections import defaultdict, deque

from lextrace.diagrams._schema import Graph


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
