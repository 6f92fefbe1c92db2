"""Metadata: which field was lost at which hop?"""

from markupsafe import Markup

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.recorded import HOPS, lost_at
from lextrace_collectors.model.trace import Step, Trace
from lextrace_dashboard import display
from lextrace_dashboard.pages import metadata_rates, problems
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import evidence, safe, stream


def show() -> None:
    problems.show("metadata", "metadata_loss", _case)
    metadata_rates.show()


def _case(trace: Trace, found: Finding) -> None:
    step = trace.by_id.get(found.span_id)
    hops = _hops(step, found) if step else None
    if step and hops:
        safe.show(safe.section(say("metadata.hops"), display.excerpt(step.library)), hops)
    else:
        safe.show(evidence.table(found.evidence, trace))
    if step and any(chunk.fields for chunk in step.chunks):
        stream.heat_map(step.chunks)


def _hops(step: Step, found: Finding) -> Markup | None:
    journeys = dict(step.recorded.hops) if step.recorded else {}
    if "hops" in found.evidence:  # It also knows what an earlier call carried.
        journeys[found.evidence["field"]] = found.evidence["hops"]
    journeys = {k: at for k, at in journeys.items() if any(v is not None for v in at.values())}
    columns = [hop for hop in HOPS if any(hop in at for at in journeys.values())]
    rows = []
    for field, at in sorted(journeys.items(), key=lambda journey: not lost_at(journey[1])):
        cells: list[safe.Content] = [
            safe.tag("b", say(f"field.{field}", display.excerpt(field, 40)))
        ]
        for hop in columns:
            if hop == lost_at(at):
                cells.append(safe.badge(f"✖ {say('metadata.lost')}", "error"))
            elif at.get(hop) is not None:
                cells.append(safe.badge("✓", "good", hint=display.value(at[hop])[:1000]))
            else:
                cells.append(safe.badge(say("stream.absent")) if hop in at else safe.muted("·"))
        rows.append(cells)
    headings = [
        say("metadata.field"),
        *(f"{'→ ' * bool(n)}{say(f'hop.{hop}')}" for n, hop in enumerate(columns)),
    ]
    return safe.table(headings, rows) if rows else None
