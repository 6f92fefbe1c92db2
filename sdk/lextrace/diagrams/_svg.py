"""Graph to SVG, through the Graphviz inside pygraphviz's wheel."""

import subprocess
import sys
from xml.etree import ElementTree

from lextrace.diagrams import _palette as palette
from lextrace.diagrams._dot import to_dot
from lextrace.diagrams._schema import DiagramError, Graph, Node
from lextrace.diagrams._text import lines

LAYOUT_SECONDS = 60

# Graphviz is not thread-safe and cannot be interrupted, and a crash in it must not take the
# caller down, so it runs in a process of its own.
_LAYOUT = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format="svg", prog=graph.graph_attr.get("layout") or "dot"))
"""
_NAMESPACE = "http://www.w3.org/2000/svg"
_STYLE = "".join(
    f'.lextrace-diagram [{part}="{light}"]{{{part}:light-dark({light},{dark})}}'
    for light, dark in palette.COLOURS
    for part in ("fill", "stroke")
) + (
    ".lextrace-diagram [data-ref]{cursor:pointer;outline:none}"
    ".lextrace-diagram [data-ref]:hover path{stroke-width:2.5}"
    ".lextrace-diagram .node:is(.selected,:focus-visible) path{stroke-width:3.5}"
)


def to_svg(graph: Graph) -> str:
    """Return an `<svg>` element with every node and edge, fit to save or to put in a page.

    It follows the page's `color-scheme`. Each node has its id in `data-node` and its first ref
    in `data-ref`. Raises `DiagramError` if the layout fails or takes over a minute.
    """
    svg = ElementTree.fromstring(_lay_out(to_dot(graph)))
    for element in svg.iter():
        element.tag = element.tag.removeprefix(f"{{{_NAMESPACE}}}")
    for group in svg.iter("g"):
        group.attrib.pop("id", None)  # Two diagrams on a page would share them.
        if (title := group.find("title")) is not None:  # It would show "n3" as a tooltip.
            group.remove(title)
            if group.get("class") == "node":
                _identify(group, graph.nodes[int((title.text or "")[1:])])
    svg.attrib.update({"xmlns": _NAMESPACE, "class": "lextrace-diagram", "role": "group"})
    if graph.title:
        svg.set("aria-label", " ".join(lines(graph.title)))
    ElementTree.SubElement(svg, "style").text = _STYLE
    return ElementTree.tostring(svg, encoding="unicode") + "\n"


def _identify(group: ElementTree.Element, node: Node) -> None:
    group.set("data-node", " ".join(lines(node.id)))
    if node.mark:
        group.set("data-mark", node.mark)
    if node.refs:
        ref = " ".join(lines(node.refs[0]))
        group.attrib.update({"data-ref": ref, "tabindex": "0", "role": "button"})


def _lay_out(dot: str) -> bytes:
    command = [sys.executable, "-P", "-c", _LAYOUT]
    try:
        done = subprocess.run(
            command, input=dot.encode(), capture_output=True, timeout=LAYOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise DiagramError(f"the layout took more than {LAYOUT_SECONDS} seconds") from None
    except OSError as error:
        raise DiagramError(f"Graphviz could not be started: {error}") from error
    if done.returncode or not done.stdout:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise DiagramError(f"Graphviz failed with status {done.returncode}: {cause}")
    return done.stdout
