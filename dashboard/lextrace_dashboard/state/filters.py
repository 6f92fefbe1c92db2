"""The filters in the sidebar, which follow the viewer to every page as one `Scope`."""

import time
from dataclasses import replace

from markupsafe import Markup

from lextrace_collectors.store import PERIOD_NS, Scope
from lextrace_dashboard import display
from lextrace_dashboard.state import address, period, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, safe


def current() -> Scope:
    since_ns, until_ns = period.bounds()
    return Scope(since_ns=since_ns, until_ns=until_ns, service=address.get("service"))


def pickers() -> None:
    period.picker()
    # A service that sent nothing stays chosen, and matches nothing.
    names = dict.fromkeys(filter(None, [*source.store().traces.services(), current().service]))
    if len(names) > 1:
        services = {name: display.excerpt(name, 60) for name in names}
        controls.choice("service", say("fact.service"), services)


def reminder() -> Markup | None:
    """The filters in force, each a link that lifts it. A phone hides the sidebar."""
    service = current().service
    labels = {
        "range": period.label(),
        "service": service and f"{say('fact.service')}: {display.excerpt(service, 40)}",
    }
    chips = [
        safe.link(address.here(**{name: None}, after=None, page=None), label, " ✕", cls="lx-on")
        for name, label in labels.items()
        if label
    ]
    return safe.tag("nav", *chips, cls="lx-pills lx-filters") if chips else None


def revision() -> object:
    """Changes when a trace in the scope does, and each minute as the time range moves."""
    scope, store = current(), source.store()
    # Whole periods are read from the sums alone.
    wider = replace(scope, since_ns=scope.since_ns and scope.since_ns // PERIOD_NS * PERIOD_NS)
    return store.activity.within(wider).traces(), int(time.time() // 60)
