"""Puts each node and router of a compiled LangGraph graph behind a loan of copies."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.channels import LastValue
from langgraph.constants import START
from langgraph.errors import ParentCommand
from langgraph.pregel import Pregel

from lextrace._report import report
from lextrace.envelope._copies import parts_of
from lextrace.envelope._node_copies import Loan
from lextrace.envelope._protection import Attempt, MutationError, OnMutation

_READERS = ("__pregel_read", "__pregel_read_state")
_log = logging.getLogger("lextrace")


def guard_graph(graph: Any, on_mutation: OnMutation, allowed: frozenset[str]) -> Any:
    if not isinstance(graph, Pregel):
        raise TypeError(
            "protect takes what StateGraph.compile() or create_agent() returns, "
            f"not a {type(graph).__name__}"
        )
    if unknown := allowed - set(_node_names(graph)):
        raise ValueError(f"allow names {sorted(unknown)}, but the graph has no such node")
    return _guard_graph(graph, on_mutation, allowed)


def _node_names(graph: Any) -> Iterator[str]:
    for name, node in graph.nodes.items():
        yield name
        if isinstance(node.bound, Pregel):
            yield from _node_names(node.bound)


@dataclass(frozen=True)
class _Post:
    """Where a guard stands, and its orders."""

    node: str
    on_mutation: OnMutation
    reduced: frozenset[str]


def _guard_graph(graph: Any, on_mutation: OnMutation, allowed: frozenset[str]) -> Any:
    guarded = copy(graph)
    guarded.nodes = dict(graph.nodes)
    reduced = frozenset(
        key for key, channel in graph.channels.items() if not isinstance(channel, LastValue)
    )
    for name, node in graph.nodes.items():
        if name in allowed:
            continue
        post = _Post(name, on_mutation, reduced)
        changes: dict[str, Any] = {"writers": [_guard_router(w, post) for w in node.writers]}
        if isinstance(node.bound, Pregel):
            changes["bound"] = inner = _guard_graph(node.bound, on_mutation, allowed)
            changes["subgraphs"] = [inner for _ in node.subgraphs]
        elif name != START and not _applies_a_review(node.bound):
            changes["bound"] = _Guarded(node.bound, post)
        guarded.nodes[name] = node.copy(changes)
    return guarded


def _owner(runnable: object) -> Any:
    """The object whose method a node or writer runs."""
    return getattr(getattr(runnable, "func", None), "__self__", None)


def _applies_a_review(node: object) -> bool:
    """LangChain writes a person's decision into the model's message; it must not be dropped."""
    return any(kind.__name__ == "HumanInTheLoopMiddleware" for kind in type(_owner(node)).__mro__)


def _guard_router(writer: Any, post: _Post) -> Any:
    """A conditional edge runs among its node's writers, and reads the state for itself."""
    branch = _owner(writer)
    if not isinstance(getattr(branch, "path", None), Runnable):
        return writer
    return branch._replace(path=_Guarded(branch.path, post)).run(**writer.kwargs)


class _Guarded(Runnable[Any, Any]):
    """Runs a node on a loan. It starts no run of its own, so traces keep their shape."""

    def __init__(self, inner: Runnable[Any, Any], post: _Post) -> None:
        self._inner: Runnable[Any, Any] = inner._inner if isinstance(inner, _Guarded) else inner
        self._post = post
        self.name = inner.get_name()
        # LangGraph keys its node cache by these, and draws a tool node by its tools.
        source = getattr(inner, "func", None) or inner
        for attribute in ("__module__", "__qualname__"):
            setattr(self, attribute, getattr(source, attribute, None))
        if hasattr(inner, "tools_by_name"):
            self.tools_by_name = inner.tools_by_name

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._loan() as loan:
            output = self._inner.invoke(loan.lend(input), _lending(config, loan), **kwargs)
            return loan.take_back(output)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._loan() as loan:
            output = await self._inner.ainvoke(loan.lend(input), _lending(config, loan), **kwargs)
            return loan.take_back(output)

    @contextmanager
    def _loan(self) -> Iterator[Loan]:
        loan = Loan(self._post.reduced)
        try:
            yield loan
        except ParentCommand as handoff:  # A return, in the form of an exception.
            handoff.args = loan.take_back(handoff.args)
            self._judge(loan.settle(), self._post.on_mutation)
            raise
        except BaseException:  # The node's own failure or interrupt is the one to see.
            self._judge(loan.settle(), "contain")
            raise
        self._judge(loan.settle(), self._post.on_mutation)

    def _judge(self, attempts: list[Attempt], on_mutation: OnMutation) -> None:
        for attempt in attempts:
            message_id = (parts_of(attempt.original) or {}).get("id") if attempt.fields else None
            report(
                "protect",
                "raised" if on_mutation == "raise" else "contained",
                node=self._post.node,
                location=attempt.location,
                field=",".join(attempt.fields[:5]) or None,
                message_id=message_id,
            )
            if on_mutation == "contain":
                _log.warning(
                    "node %r tried to change %s; the edit was dropped", self._post.node, attempt
                )
        if attempts and on_mutation == "raise":
            raise MutationError(self._post.node, attempts)


def _lending(config: RunnableConfig | None, loan: Loan) -> RunnableConfig | None:
    """A tool node fetches the state that it injects into tools through its config."""
    if config is None:
        return None
    settings = config.get("configurable", {})
    readers = {key: _LendingReader(settings[key], loan) for key in _READERS if settings.get(key)}
    return {**config, "configurable": {**settings, **readers}}


@dataclass(frozen=True, eq=False)
class _LendingReader:
    read: Callable[..., Any]
    loan: Loan

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        one_key = args[:1] if args and isinstance(args[0], str) else ()
        return self.loan.lend(self.read(*args, **kwargs), one_key)

    @property
    def args(self) -> Any:
        """A tool node takes the reader for a `partial`, and finds the channels in here."""
        return getattr(self.read, "args", ())
