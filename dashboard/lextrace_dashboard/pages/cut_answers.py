"""Cut answers: where did the model reach its length limit?"""

from lextrace_collectors.model.finding import Finding
from lextrace_collectors.model.trace import Trace
from lextrace_dashboard.pages import problems
from lextrace_dashboard.state import address
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import evidence, safe


def show() -> None:
    problems.show("cut_answers", "answer", _case)


def _case(trace: Trace, found: Finding) -> None:
    opens = safe.link(address.to("audit", id=trace.id), say("audit.open"), cls="lx-button")
    safe.show(evidence.table(found.evidence, trace), safe.tag("nav", opens, cls="lx-pager"))
