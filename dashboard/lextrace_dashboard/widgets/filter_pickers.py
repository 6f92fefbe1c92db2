"""The sidebar's filters, and the reminder of them at the top of a page."""

from markupsafe import Markup

from lextrace_dashboard import display
from lextrace_dashboard.state import address, filters, period, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import controls, safe


def show() -> None:
    ranges = {name: say(f"period.{name}") for name in period.NAMES}
    if controls.choice("range", say("period.label"), ranges, default="all") == "dates":
        for name, day in zip(("from", "to"), period.days(), strict=True):
            controls.day(name, say(f"period.{name}"), day)
    # A service that sent nothing stays chosen, and matches nothing.
    chosen = filters.current().service
    names = dict.fromkeys(filter(None, [*source.store().traces.services(), chosen]))
    if len(names) > 1:
        services = {name: display.excerpt(name, 60) for name in names}
        controls.choice("service", say("fact.service"), services)


def reminder() -> Markup | None:
    """The filters in force, each a link that lifts it. A phone hides the sidebar."""
    service = filters.current().service
    labels = {
        "range": _range(),
        "service": service and f"{say('fact.service')}: {display.excerpt(service, 40)}",
    }
    chips = [
        safe.link(address.here(**{name: None}, after=None, page=None), label, " ✕", cls="lx-on")
        for name, label in labels.items()
        if label
    ]
    return safe.tag("nav", *chips, cls="lx-pills lx-filters") if chips else None


def _range() -> str | None:
    name = address.get("range")
    if name == "dates":
        return " – ".join(dict.fromkeys(map(str, period.days())))
    return say(f"period.{name}") if name in period.NAMES and name != "all" else None
