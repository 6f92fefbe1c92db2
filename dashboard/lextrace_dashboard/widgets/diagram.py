"""A graph in its own box, with its downloads."""

from collections.abc import Callable
from functools import lru_cache

from lextrace.diagrams import DiagramError, Graph, fold, to_dot, to_mermaid, to_svg
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import downloads, safe, scripts

MOST_NODES = 150

_svg = lru_cache(maxsize=32)(to_svg)  # Layout starts a process; each click would wait for it.


def show(
    graph: Graph, href: Callable[[str], str], selected: str | None = None, key: str = "graph"
) -> None:
    """A click on a node opens `href(step id)`. The node that holds `selected` is ringed."""
    graph = fold(graph, nodes=MOST_NODES)
    try:
        svg = _svg(graph)
    except DiagramError as error:
        safe.show(safe.empty(say("graph.failed"), str(error)))
        return
    targets = {node.id: href(node.refs[0]) for node in graph.nodes if node.refs}
    ringed = next((node.id for node in graph.nodes if selected in node.refs), None)
    scripts.graph(svg, targets, ringed, key)


def exports(graph: Graph, trace_id: str) -> None:
    downloads.button("Mermaid", trace_id, "graph.mmd", lambda: to_mermaid(graph))
    downloads.button("DOT", trace_id, "graph.dot", lambda: to_dot(graph))
    downloads.button("SVG", trace_id, "graph.svg", lambda: _svg(fold(graph, nodes=MOST_NODES)))
