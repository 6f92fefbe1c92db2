"""Every span under its parent, with its whole name."""

from collections.abc import Iterable

from lextrace.diagrams import Edge, Graph, Node, NodeKind
from lextrace_collectors.diagrams.captions import (
    DEFAULT_OPTIONS,
    Captions,
    ViewOptions,
    graph_wording,
)
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Step, StepKind, Trace

_KINDS: dict[StepKind, NodeKind] = {
    "agent": "agent",
    "llm": "model",
    "tool": "tool",
    "retriever": "retriever",
    "other": "step",
}


def spans_view(
    trace: Trace, findings: Iterable[Finding] = (), options: ViewOptions = DEFAULT_OPTIONS
) -> Graph:
    """One node for each step; its id is the step's id."""
    captions = Captions(trace, findings, options)
    return Graph(
        nodes=tuple(_node(step, captions) for step in trace.steps),
        edges=tuple(
            Edge(parent.id, child.id)
            for parent in trace.steps
            for child in trace.children.get(parent.id, ())
        ),
        direction=options.direction or "right",
        title=trace.name,
        notes=captions.notes(),
        wording=graph_wording(options.language),
    )


def _node(step: Step, captions: Captions) -> Node:
    facts = [captions.duration(step.duration_ms), *captions.outcomes([step])]
    if step.kind == "llm" and step.model and step.model not in step.name:
        facts.insert(0, step.model)
    return captions.node(step.id, step.name, _KINDS[step.kind], [step], [" · ".join(facts)])
