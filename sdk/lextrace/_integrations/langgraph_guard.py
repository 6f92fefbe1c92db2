"""Puts each node and router of a compiled LangGraph graph behind copies of the messages."""

import logging
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph.channels import LastValue
from langgraph.constants import START
from langgraph.errors import ParentCommand
from langgraph.pregel import Pregel

from lextrace._integrations.langgraph_calls import (
    RunningNode,
    running_node,
    wrap_entry_points,
)
from lextrace._integrations.langgraph_copies import NodeCopies
from lextrace._integrations.private_names import missing
from lextrace._report import report
from lextrace.envelope._copies import parts_of
from lextrace.envelope._edits import Edit, MutationError, OnMutation

_READERS = ("__pregel_read", "__pregel_read_state")
_log = logging.getLogger("lextrace")


@dataclass(frozen=True)
class _Policy:
    on_mutation: OnMutation
    allowed: frozenset[str]


@dataclass(frozen=True)
class _Node:
    name: str
    policy: _Policy
    reduced: frozenset[str]  # The keys of the state whose updates pass through a reducer.


def guard_graph(graph: Any, on_mutation: OnMutation, allowed: frozenset[str]) -> Any:
    if not isinstance(graph, Pregel):
        raise TypeError(
            "protect takes what StateGraph.compile() or create_agent() returns, "
            f"not a {type(graph).__name__}"
        )
    if unknown := allowed - set(_node_names(graph)):
        raise ValueError(f"allow names {sorted(unknown)}, but the graph has no such node")
    wrap_entry_points()
    return _guard_graph(graph, _Policy(on_mutation, allowed))


def _node_names(graph: Any) -> Iterator[str]:
    for name, node in graph.nodes.items():
        yield name
        inner = (node.bound, getattr(node.bound, "bound", None), *node.subgraphs)
        if subgraph := next((each for each in inner if isinstance(each, Pregel)), None):
            yield from _node_names(subgraph)


def _guard_graph(graph: Any, policy: _Policy) -> Any:
    guarded = copy(graph)
    guarded.nodes = dict(graph.nodes)
    reduced = frozenset(
        key for key, channel in graph.channels.items() if not isinstance(channel, LastValue)
    )
    routers = getattr(getattr(graph, "builder", None), "branches", {})
    for name, node in graph.nodes.items():
        if name in policy.allowed:
            continue
        place = _Node(name, policy, reduced)
        writers = [_guard_router(writer, place) for writer in node.writers]
        if routers.get(name) and all(map(operator.is_, writers, node.writers)):
            raise missing("langgraph", "conditional edges among a node's writers")
        changes: dict[str, Any] = {"writers": writers}
        if isinstance(node.bound, Pregel):
            changes["bound"] = inner = _guard_graph(node.bound, policy)
            changes["subgraphs"] = [inner for _ in node.subgraphs]
        elif name != START and not _applies_a_review(node.bound):
            changes["bound"] = _Guarded(node.bound, place)
        guarded.nodes[name] = node.copy(changes)
    return guarded


def _owner(runnable: object) -> Any:
    """The object whose method a node or writer runs."""
    return getattr(getattr(runnable, "func", None), "__self__", None)


def _applies_a_review(node: object) -> bool:
    """LangChain writes a person's decision into the model's message; it must not be dropped."""
    return any(kind.__name__ == "HumanInTheLoopMiddleware" for kind in type(_owner(node)).__mro__)


def _guard_router(writer: Any, node: _Node) -> Any:
    """A conditional edge runs among its node's writers, and reads the state for itself."""
    branch = _owner(writer)
    if not isinstance(getattr(branch, "path", None), Runnable):
        return writer
    return branch._replace(path=_Guarded(branch.path, node)).run(**writer.kwargs)


class _Guarded(Runnable[Any, Any]):
    """Runs a node on copies. It starts no run of its own, so traces keep their shape."""

    def __init__(self, inner: Runnable[Any, Any], node: _Node) -> None:
        self._inner: Runnable[Any, Any] = inner._inner if isinstance(inner, _Guarded) else inner
        self._node = node
        self.name = inner.get_name()
        # LangGraph keys its node cache by these, and draws a tool node by its tools.
        source = getattr(inner, "func", None) or inner
        for attribute in ("__module__", "__qualname__"):
            setattr(self, attribute, getattr(source, attribute, None))
        if hasattr(inner, "tools_by_name"):
            self.tools_by_name = inner.tools_by_name

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._copies() as copies:
            output = self._inner.invoke(copies.lend(input), _lending(config, copies), **kwargs)
            return copies.take_back(output)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        with self._copies() as copies:
            output = await self._inner.ainvoke(
                copies.lend(input), _lending(config, copies), **kwargs
            )
            return copies.take_back(output)

    @contextmanager
    def _copies(self) -> Iterator[NodeCopies]:
        run = _NodeRun(self._node, NodeCopies(self._node.reduced), running_node.get())
        token = running_node.set(run)
        try:
            yield run.copies
        except ParentCommand as handoff:  # A return, in the form of an exception.
            handoff.args = run.copies.take_back(handoff.args)
            run.judge()
            raise
        except BaseException as error:  # The node's own failure or interrupt is the one to see.
            stopped = isinstance(error, MutationError) and error.node == self._node.name
            run.report(run.copies.settle(), "raise" if stopped else "contain")
            raise
        finally:
            running_node.reset(token)
            run.ended.set()
        run.judge()


@dataclass(frozen=True)
class _NodeRun:
    node: _Node
    copies: NodeCopies
    caller: RunningNode | None  # The node whose code called this one's graph.
    ended: Event = field(default_factory=Event)

    def has_ended(self) -> bool:
        return self.ended.is_set()

    def guard(self, graph: Any) -> Any:
        """A graph that was given to `protect` itself keeps its own options."""
        if any(isinstance(node.bound, _Guarded) for node in graph.nodes.values()):
            return graph
        return _guard_graph(graph, self.node.policy)

    def edits_to_undo(self) -> list[Edit]:
        """Before a model is called: this node's edits so far, and then those of its callers."""
        edits = self.copies.edited_messages()
        if edits and self.node.policy.on_mutation == "raise":
            raise MutationError(self.node.name, edits)
        return edits + (self.caller.edits_to_undo() if self.caller else [])

    def judge(self) -> None:
        edits, on_mutation = self.copies.settle(), self.node.policy.on_mutation
        self.report(edits, on_mutation)
        if edits and on_mutation == "raise":
            raise MutationError(self.node.name, edits)

    def report(self, edits: list[Edit], on_mutation: OnMutation) -> None:
        for edit in edits:
            report(
                "protect",
                "raised" if on_mutation == "raise" else "contained",
                node=self.node.name,
                location=edit.location,
                field=",".join(edit.fields[:5]) or None,
                message_id=(parts_of(edit.original) or {}).get("id") if edit.fields else None,
            )
            if on_mutation == "contain":
                _log.warning(
                    "node %r tried to change %s; the edit was dropped", self.node.name, edit
                )


def _lending(config: RunnableConfig | None, copies: NodeCopies) -> RunnableConfig | None:
    """A tool node fetches the state that it injects into tools through its config."""
    if config is None:
        return None
    settings = config.get("configurable", {})
    if "langgraph_node" in config.get("metadata", {}):
        # The second reader is missing from older versions, but may not come under another name.
        others = {key for key in settings if key.startswith("__") and "read" in key.split("_")}
        if _READERS[0] not in settings or not others <= set(_READERS):
            absent = [key for key in _READERS if key not in settings]
            raise missing("langgraph", absent[0] if absent else "known way to read the state")
    readers = {key: _LendingReader(settings[key], copies) for key in _READERS if settings.get(key)}
    return {**config, "configurable": {**settings, **readers}}


@dataclass(frozen=True, eq=False)
class _LendingReader:
    read: Callable[..., Any]
    copies: NodeCopies

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        one_key = args[:1] if args and isinstance(args[0], str) else ()
        return self.copies.lend(self.read(*args, **kwargs), one_key)

    @property
    def args(self) -> Any:
        """A tool node takes the reader for a `partial`, and finds the channels in here."""
        return getattr(self.read, "args", ())
