"""One streamed reply: how fast its chunks came, and what metadata each carried."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

import plotly.graph_objects as go
from markupsafe import Markup

from lextrace_collectors.model.trace import Chunk, Step
from lextrace_dashboard import display
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import charts, controls, safe

MOST_FIELDS = 30
MOST_BARS = 400


def show(step: Step) -> None:
    chunks = step.chunks
    times = (step.start_ns, *(chunk.time_ns for chunk in chunks))
    waits = [max(later - earlier, 0) / 1e6 for earlier, later in pairwise(times)]
    gaps = waits[1:]
    safe.show(
        safe.figures(
            safe.figure(say("stream.chunks"), display.count(len(chunks))),
            safe.figure(say("stream.first"), display.duration(waits[0])),
            safe.figure(say("stream.usual"), display.duration(median(gaps) if gaps else None)),
            safe.figure(say("stream.longest"), display.duration(max(gaps, default=None))),
        )
    )
    if gaps:
        charts.panel(say("stream.gaps"), None, _chart(chunks[1:], gaps), "gaps", height=180)
    carried = Counter(name for chunk in chunks for name in chunk.fields)
    fields = [name for name, _ in carried.most_common(MOST_FIELDS)]
    usual = {name for name in fields if carried[name] > len(chunks) / 2}
    places, pager = controls.paged(range(len(chunks)), 50)
    headings = [say(f"stream.{name}") for name in ("index", "wait", "content")]
    safe.show(
        safe.section(say("stream.metadata")),
        safe.facts(
            {
                _name(field): say("stream.carried", count=carried[field], total=len(chunks))
                for field in fields
            }
        ),
        safe.table(
            [*headings, *map(_name, fields)],
            (_row(chunks[place], waits[place], fields, usual) for place in places),
            numeric=(1,),
        ),
        pager,
    )


def heat_map(chunks: Sequence[Chunk]) -> None:
    """Fields down, chunks across. In a long stream a cell is the share of a stretch."""
    carried = Counter(name for chunk in chunks for name in chunk.fields)
    fields = [name for name, _ in carried.most_common(MOST_FIELDS)]
    size = -(-len(chunks) // MOST_BARS)
    stretches = [chunks[start : start + size] for start in range(0, len(chunks), size)]
    cells = go.Heatmap(
        x=[stretch[0].index for stretch in stretches],
        y=[safe.plotly_text(_name(field)) for field in fields],
        z=[[sum(f in c.fields for c in part) / len(part) for part in stretches] for f in fields],
        colorscale=["rgba(140,150,170,0.18)", charts.COLOURS["primary"]],
        zmin=0,
        zmax=1,
        xgap=2 * (len(stretches) < 120),
        ygap=3,
        showscale=False,
        hovertemplate="%{y} · %{x}: %{z:.0%}<extra></extra>",
    )
    axes = {"showgrid": False, "zeroline": False}
    layout = {
        "xaxis": {"title": say("stream.index"), **axes},
        "yaxis": {"type": "category", "autorange": "reversed", **axes},
    }
    height = 70 + 26 * len(fields)
    charts.panel(
        say("metadata.heat"), say("metadata.heat_hint"), go.Figure(cells, layout), "heat", height
    )


def _chart(chunks: Sequence[Chunk], gaps: Sequence[float]) -> go.Figure:
    """A long stream shows the longest gap of each stretch, so that no stall is hidden."""
    stretch = -(-len(gaps) // MOST_BARS)
    starts = range(0, len(gaps), stretch)
    bars = go.Bar(
        x=[chunks[start].index for start in starts],
        y=[max(gaps[start : start + stretch]) for start in starts],
        marker_color=charts.COLOURS["primary"],
        hovertemplate="%{x}: %{y:.1f} ms<extra></extra>",
    )
    return go.Figure(
        bars, {"xaxis": {"title": say("stream.index")}, "yaxis": {"ticksuffix": " ms"}}
    )


def _row(chunk: Chunk, wait: float, fields: Sequence[str], usual: set[str]) -> list[safe.Content]:
    fragments = " ".join(f"{delta.name or ''} {delta.arguments}" for delta in chunk.deltas)
    content = safe.join(
        [
            say(f"stream.kind.{chunk.kind}", display.excerpt(chunk.kind, 30)),
            safe.muted(say("stream.size", count=chunk.size)) if chunk.size else None,
            safe.tag("span", display.excerpt(fragments, 60), cls="lx-code"),
        ],
        " ",
    )
    values = (_value(chunk.fields.get(field), field in usual) for field in fields)
    return [chunk.index, display.duration(wait), content, *values]


def _value(value: object, is_usual: bool) -> Markup:
    if value is None:
        return safe.badge(say("stream.absent")) if is_usual else safe.muted(display.UNKNOWN)
    if value is True:
        return safe.tag("span", "✓")
    text = display.value(value)
    return safe.tag("span", display.excerpt(text, 48), cls="lx-tight", title=text[:1000])


def _name(field: str) -> str:
    return say(f"field.{field}", display.excerpt(field, 40))
