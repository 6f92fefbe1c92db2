"""The one line that keeps a graph's nodes off the messages that others see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

OnMutation = Literal["raise", "contain"]
_Graph = TypeVar("_Graph")


@dataclass(frozen=True, slots=True)
class Attempt:
    """An edit that a node made to its own copy. With no `fields`, it was to the list itself."""

    location: str
    fields: tuple[str, ...]
    original: Any = field(repr=False)
    edited: Any = field(repr=False)

    def __str__(self) -> str:
        """Names the place only: the words may be privileged, and this goes into logs."""
        what = ", ".join(self.fields[:5]) or "the items"
        return f"{what} of {self.location or 'its input'}"


class MutationError(RuntimeError):
    """A node edited earlier messages. They are unchanged, and its update was not applied."""

    def __init__(self, node: str, attempts: Sequence[Attempt]) -> None:
        super().__init__(node, attempts)
        self.node = node
        self.attempts = attempts

    def __str__(self) -> str:
        more = f" and {len(self.attempts) - 1} more" if len(self.attempts) > 1 else ""
        return (
            f"node {self.node!r} tried to change {self.attempts[0]}{more}. To replace a message, "
            "return a new one with the same id; to drop one, return a RemoveMessage"
        )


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
    from lextrace.envelope._graph import guard_graph

    allowed = frozenset([allow] if isinstance(allow, str) else allow)
    guarded: _Graph = guard_graph(graph, on_mutation, allowed)
    return guarded
