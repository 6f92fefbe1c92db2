"""Failed runs: which ended in failure, and why?"""

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_dashboard.pages import problems
from lextrace_dashboard.state import address
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import evidence, safe


def show() -> None:
    problems.show("failures", "failure", _case)


def _case(trace: Trace, found: Finding) -> None:
    every = safe.link(address.to("traces", kind="failure"), say("failures.list"), cls="lx-button")
    safe.show(evidence.table(found.evidence, trace), safe.tag("nav", every, cls="lx-pager"))
