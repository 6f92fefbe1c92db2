"""`lextrace diagram`"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from cyclopts import Parameter

from lextrace.diagrams import (
    DiagramError,
    Direction,
    Graph,
    to_dot,
    to_html,
    to_mermaid,
    to_sequence,
    to_svg,
)
from lextrace_cli.opening import existing_store, named_trace
from lextrace_cli.options import DEFAULT_STORE, StoreFlags
from lextrace_collectors.diagrams import ViewOptions, agent_view, sequence_view, spans_view
from lextrace_collectors.errors import UserError
from lextrace_collectors.store import FindingFilter
from lextrace_collectors.wording import Language

ENCODERS: dict[str, Callable[[Graph], str]] = {
    "mermaid": to_mermaid,
    "dot": to_dot,
    "svg": to_svg,
    "html": partial(to_html, page=True),
}
VIEWS = {"agents": agent_view, "spans": spans_view}


def diagram(
    trace_id: str,
    /,
    *,
    format: Literal["mermaid", "sequence", "dot", "svg", "html"] = "mermaid",
    view: Literal["agents", "spans"] = "agents",
    metadata: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    direction: Direction | None = None,
    language: Language = "en",
    store: StoreFlags = DEFAULT_STORE,
) -> None:
    """Print a trace's diagram.

    Parameters
    ----------
    trace_id
        The trace. The start of its id is enough.
    format
        A Mermaid flowchart, a Mermaid sequence diagram, Graphviz DOT, SVG or an HTML page.
    view
        Agents and their tools with repeats folded, or every span under its whole name.
    metadata
        A field or attribute to show in labels. Dots reach into JSON. Repeat it for more.
    direction
        Which way the graph runs. By default agents run down and spans run right.
    language
        The language of the diagram's own words.
    """
    with existing_store(store.location) as opened:
        trace = named_trace(opened, trace_id)
        findings = opened.findings.find(FindingFilter(trace_id=trace.id))
    options = ViewOptions(language=language, metadata=metadata, direction=direction)
    try:
        if format == "sequence":
            text = to_sequence(sequence_view(trace, findings, options, every_span=view == "spans"))
        else:
            text = ENCODERS[format](VIEWS[view](trace, findings, options))
    except DiagramError as error:
        raise UserError(f"the diagram could not be drawn: {error}") from error
    sys.stdout.buffer.write(text.encode())
