"""The one line that keeps a graph's nodes off the messages that others see."""

from collections.abc import Iterable
from typing import TypeVar, get_args

from lextrace.envelope._edits import OnMutation

_Graph = TypeVar("_Graph")


def protect(
    graph: _Graph, *, on_mutation: OnMutation = "raise", allow: Iterable[str] = ()
) -> _Graph:
    """A copy of a compiled LangGraph graph or agent in which no node can edit earlier messages.

    Each node works on copies of its own. If it edits one, `"raise"` fails it with `MutationError`
    and `"contain"` lets the run go on without the edit; both report it on the current span.
    The nodes named in `allow` are left as they are.

        agent = protect(create_agent(model, tools), on_mutation="contain")
    """
    if on_mutation not in get_args(OnMutation):
        raise ValueError(f"on_mutation is {on_mutation!r}, not one of {get_args(OnMutation)}")
    from lextrace._integrations.langgraph_guard import guard_graph

    allowed = frozenset([allow] if isinstance(allow, str) else allow)
    guarded: _Graph = guard_graph(graph, on_mutation, allowed)
    return guarded
