"""From the answer, through its citations, to their sources."""

from lextrace.diagrams import Edge, Graph, Mark, Node
from lextrace_collectors.audit import phrases
from lextrace_collectors.audit.model import Audit, Standing
from lextrace_collectors.diagrams import graph_wording
from lextrace_collectors.wording import Language, say

_MARKS: dict[Standing, Mark] = {
    "wrong": "error",
    "doubtful": "warning",
    "unchecked": "unchecked",
    "cleared": "unchecked",
    "exists": "ok",
}


def citation_view(audit: Audit, language: Language) -> Graph:
    nodes = {"answer": Node("answer", say("diagram.answer", language), kind="terminal")}
    edges = []
    for cited in audit.cited:
        verdict, key = cited.verdict, f"citation-{cited.number}"
        said, mark = phrases.badge(cited, language), _MARKS[cited.standing]
        nodes[key] = Node(key, verdict.citation.label, (said,), "citation", mark)
        edges.append(Edge("answer", key))
        if verdict.source:
            source = f"source {verdict.source}"
            name, _, version = phrases.provenance(verdict, language).rpartition(" · ")
            nodes[source] = Node(source, name or version, (version,) * bool(name), "source")
            edges.append(Edge(key, source))
        supplier = phrases.supply(cited, audit.trace.id, language)
        if cited.ground:
            nodes[supplier] = Node(supplier, supplier, kind="tool")
        else:
            nodes[supplier] = Node(supplier, supplier, mark="unchecked")
        edges.append(Edge(key, supplier, kind="call"))
    wording = graph_wording(language)
    return Graph(tuple(nodes.values()), tuple(edges), direction="right", wording=wording)
