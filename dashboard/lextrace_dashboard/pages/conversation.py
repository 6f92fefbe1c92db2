"""One conversation from its first turn, whatever the time range."""

from dataclasses import replace
from itertools import islice

from markupsafe import Markup

from lextrace_collectors.model.trace import Message
from lextrace_collectors.store import TraceFilter
from lextrace_dashboard import display
from lextrace_dashboard.access import view_log
from lextrace_dashboard.state import address, source
from lextrace_dashboard.state.viewer import say
from lextrace_dashboard.widgets import chat, controls, safe, trace_list

TURNS_A_PAGE = 50
MOST_TURNS = 2000


def is_asked_for(wanted: TraceFilter) -> bool:
    """With a search or a filter on findings, the viewer wants the turns that match, as a list."""
    return bool(wanted.conversation) and not (wanted.search or wanted.kind or wanted.severity)


def turns(wanted: TraceFilter) -> Markup | None:
    whole = replace(wanted, since_ns=None, until_ns=None, service=None)
    found = list(islice(source.store().traces.each(whole), MOST_TURNS))[::-1]
    if not found:
        return None
    shown, pager = controls.paged(found, TURNS_A_PAGE)
    view_log.listed(turn.trace_id for turn in shown)
    extent = "traces.latest_turns" if len(found) == MOST_TURNS else "traces.turns"
    parts = [safe.section(say("fact.conversation"), say(extent, count=len(found))), pager]
    for turn in shown:
        href = address.to("trace", id=turn.trace_id, back=address.own_query())
        when = safe.tag("span", display.moment(turn.start_ns))
        parts.append(chat.bubble(Message("user", turn.question or ""), when))
        answer = Message("assistant", turn.answer or "")
        notes = trace_list.status(turn), safe.link(href, say("traces.open"))
        parts.append(chat.bubble(answer, *notes, written=chat.answer))
    return safe.join([*parts, pager])
