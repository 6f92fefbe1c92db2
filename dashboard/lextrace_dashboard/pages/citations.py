"""Citations: which faults recur in what answers cite?"""

from lextrace_collectors.findings import Finding
from lextrace_collectors.model import Trace
from lextrace_dashboard import address
from lextrace_dashboard.pages import problems
from lextrace_dashboard.viewer import say
from lextrace_dashboard.widgets import finding, safe


def show() -> None:
    problems.show("citations", "citation", _case)


def _case(trace: Trace, found: Finding) -> None:
    opens = safe.link(address.to("audit", id=trace.id), say("audit.open"), cls="lx-button")
    safe.show(finding.evidence(found.evidence, trace), safe.tag("p", opens))
