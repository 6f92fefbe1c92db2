"""Whether two traces may be shown to have one client."""

from lextrace_collectors.model.trace import Trace


def may_share_a_client(one: Trace, other: Trace) -> bool:
    """Clients can share a conversation id. Often only a first turn names its user or matter."""
    named = ((one.user, other.user), (one.matter, other.matter))
    return not any(ours and theirs and ours != theirs for ours, theirs in named)
