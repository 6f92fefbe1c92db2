"""Citations: which faults recur in what answers cite?"""

from lextrace_collectors.audit.assembly import cited_in
from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_dashboard.pages import problems
from lextrace_dashboard.state import address, source
from lextrace_dashboard.state.launch import settings
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import citations, evidence, safe


def show() -> None:
    problems.show("citations", "citation", _case)


def _case(trace: Trace, found: Finding) -> None:
    opens = safe.link(address.to("audit", id=trace.id), say("audit.open"), cls="lx-button")
    label = found.evidence.get("citation")
    cited = cited_in(source.store(), trace, settings().analysis)
    own = [each for each in cited if each.verdict.citation.label == label]
    shown = citations.cards(own, trace.id) if own else evidence.table(found.evidence, trace)
    safe.show(shown, safe.tag("nav", opens, cls="lx-pager"))
