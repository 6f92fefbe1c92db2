"""A step being recorded: its span, its place in the run, and the messages it read."""

import os
import time
from asyncio import CancelledError
from collections.abc import Sequence
from types import FrameType
from typing import Any, Literal, NamedTuple, Protocol

from opentelemetry import trace

from lextrace.recorder._call_sites import CallSite, call_site
from lextrace.recorder._gaps import gaps_since
from lextrace.recorder._mutations.messages import Seen
from lextrace.recorder._mutations.watch import Watch
from lextrace.recorder._pipeline import Pipeline, is_own
from lextrace.recorder._privacy import to_json

Operation = Literal["invoke_workflow", "invoke_agent", "chat", "execute_tool", "retrieval"]

MOST_OPEN = 20_000
_ADDED_TO_TWIN = ("lextrace.", "code.")
_CANCELLATIONS = (CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit)


class CurrentRequest(Protocol):
    """One client's request: a web request or a consultation. `_requests` has both."""

    started_ns: int
    responded: bool
    ended: bool
    opened: "LiveStep | None"  # Its root, once a step has needed one.
    frame: FrameType | None  # That of a consultation's `with` statement, while it is open.

    def root(self) -> "LiveStep": ...

    def place(self, step: "LiveStep", above: trace.Span) -> trace.Span: ...

    def closing(self, step: "LiveStep") -> None: ...


class Origin(NamedTuple):
    """Where and when a step begins, if that is not here and now."""

    parent: trace.Span | None
    link: trace.Span | None  # What led to it in another trace.
    start_ns: int | None


_open: dict["LiveStep", None] = {}

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)


class LiveStep:
    """It never becomes OpenTelemetry's current span: that would change what the app propagates.

    Where another instrumentor has a span for the same work, its `twin`, this one only adds the
    `lextrace.*` attributes to it, so that nothing is counted twice.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        name: str,
        operation: Operation | None,
        parent: "LiveStep | None",
        *,
        agent: str | None = None,
        twin: trace.Span | None = None,
        trace_id: int = 0,
        request: CurrentRequest | None = None,
        origin: Origin | None = None,
        is_http: bool = False,
    ) -> None:
        """`request` is given for a step that stands for one. Others take their parent's."""
        self.request: CurrentRequest | None = request or (parent.request if parent else None)
        self.holds_plain_code = request is not None
        self.is_tool = operation in ("execute_tool", "retrieval")
        self.is_call = self.is_tool or operation == "chat" or not (operation or is_http)
        self._is_watched = not is_http  # None of the app's code runs inside an HTTP request.
        self.pipeline, self.privacy = pipeline, pipeline.privacy
        self.name, self.parent = name, parent
        self.is_agent, self.is_model = operation == "invoke_agent", operation == "chat"
        self.is_workflow = operation == "invoke_workflow"
        self.agent: LiveStep | None = self if self.is_agent else parent and parent.agent
        self.agent_name = agent
        self.blocks_caller = False  # A model call during which the caller's code cannot run.
        self.ended = False
        self._failure: str | None = None
        self.attributes: dict[str, Any] = {"gen_ai.operation.name": operation}
        self.mutations: dict[tuple[str, str | None], tuple[Any, dict[str, Any]]] = {}
        self.set("gen_ai.agent.name", agent)
        self.site: CallSite | None = None
        if self.is_model:
            self.locate(call_site())

        self.added_to_twin: tuple[str, ...] = _ADDED_TO_TWIN  # The attributes, by prefix.
        self.twin = twin if twin is not None and pipeline.will_arrive(twin) else None
        above = origin.parent if origin else self.twin or self._span_above()
        if above is not None and not above.get_span_context().is_valid:
            above = None
        if above is not None and not is_own(above):
            pipeline.join(above)
        if above is not None and self.request is not None:
            above = self.request.place(self, above)
        kind = trace.SpanKind.CLIENT if self.is_model or is_http else trace.SpanKind.INTERNAL
        start_ns = origin.start_ns if origin else None
        self.span = pipeline.start_span(
            "lextrace" if self.twin else name, above, kind, trace_id, _links(origin), start_ns
        )
        self.started_ns = start_ns or time.time_ns()
        self.span_start_ns: int = getattr(self.span, "start_time", self.started_ns)

        self.watch: Watch = parent.watch if parent else Watch(self.privacy)
        if self._is_watched:
            self.watch.enter(self)
        _open[self] = None
        if len(_open) > MOST_OPEN:
            next(iter(_open)).abandon()

    @property
    def actor(self) -> str | None:
        """Whom a reader would hold responsible: the agent or node, else the function itself."""
        if self.agent is not None:
            return self.agent.agent_name
        return None if self.is_workflow or self.is_model else self.name

    @property
    def anchor(self) -> trace.Span:
        """The span that this step's children hang from."""
        return self.twin or self.span

    def set(self, key: str, value: Any) -> None:
        self.attributes[key] = value

    def locate(self, site: CallSite | None) -> None:
        """Say where in the app the step happens."""
        self.site = site
        if site is not None:
            self.attributes.update(site.attributes)

    def set_text(self, key: str, text: str | None) -> None:
        self.attributes[key] = self.privacy.text(text)

    @property
    def wants_text(self) -> bool:
        supplied = self.twin is None or "gen_ai.output.messages".startswith(self.added_to_twin)
        return supplied and not self.privacy.digests_only

    def read(self, messages: Sequence[Any]) -> list[Seen]:
        seen = self.watch.see(self, messages)
        self.set("lextrace.watched", True)
        self.set("lextrace.messages.read", " ".join([each.digest for each in seen]) or None)
        return seen

    def wrote(self, messages: Sequence[Any], *, draft: bool = False) -> list[Seen]:
        seen = self.watch.see(self, messages, draft=draft)
        self.set("lextrace.messages.wrote", " ".join([each.digest for each in seen]) or None)
        return seen

    def end(self, error: BaseException | None = None, *, at_ns: int | None = None) -> None:
        if self.ended:
            return
        self.ended = True
        _open.pop(self, None)
        try:
            if self._is_watched:
                self.watch.leave(self)
            if self.request is not None:
                self.request.closing(self)
        finally:
            self._close_span(error, at_ns)

    def abandon(self) -> None:
        """End a step whose own end will not come."""
        self.end(CancelledError())

    def _close_span(self, error: BaseException | None, at_ns: int | None) -> None:
        if isinstance(error, _CANCELLATIONS):
            self.set("lextrace.outcome", "cancelled")
        elif error is not None:
            self.fail(type(error).__name__, str(error))
        if self.mutations:
            self.set("lextrace.mutations", to_json([m for _, m in self.mutations.values()]))
        self.set("lextrace.not_recorded", gaps_since(self.started_ns) or None)
        self.set("lextrace.digests_only", self.privacy.digests_only or None)
        self.set("lextrace.describes_parent", self.twin is not None or None)
        kept = {
            key: value
            for key, value in self.attributes.items()
            if value is not None and (self.twin is None or key.startswith(self.added_to_twin))
        }
        self.span.set_attributes(self.privacy.attributes(kept))
        if self._failure is not None:  # After the attributes, whose credentials it may quote.
            self.span.set_status(trace.StatusCode.ERROR, self.privacy.scrub(self._failure)[:2000])
        self.span.end(at_ns)
        self._failure = None
        # A context variable or a draft may keep the step, but must not keep its text.
        self.attributes, self.mutations, self.span = {}, {}, _shell(self.span)
        if self.parent is None:
            self.watch = Watch(self.privacy)

    def fail(self, kind: str, detail: str) -> None:
        self.set("error.type", kind)
        if self.twin is None:
            self._failure = f"{kind}: {detail}" if detail and self.wants_text else kind

    def _span_above(self) -> trace.Span | None:
        ambient = trace.get_current_span()
        if self.parent is None:
            # A consultation's span stays current in the tasks that outlive it.
            return None if is_own(ambient) and is_finished(ambient) else ambient
        return ambient if self.parent.encloses(ambient) else self.parent.anchor

    def encloses(self, span: trace.Span) -> bool:
        """Whether the app opened that span inside this step."""
        return (
            (getattr(span, "start_time", None) or 0) > self.started_ns
            and span.get_span_context().trace_id == self.span.get_span_context().trace_id
            and not is_own(span)
            and self.pipeline.will_arrive(span)
        )


def is_finished(span: trace.Span) -> bool:
    return getattr(span, "end_time", None) is not None


def _links(origin: Origin | None) -> list[trace.Link]:
    linked = origin.link.get_span_context() if origin and origin.link else None
    return [trace.Link(linked)] if linked and linked.is_valid else []


def _shell(span: trace.Span) -> trace.Span:
    shell = trace.NonRecordingSpan(span.get_span_context())
    vars(shell)["instrumentation_scope"] = getattr(span, "instrumentation_scope", None)
    return shell


def any_open() -> bool:
    return bool(_open)


def abandon_all() -> None:
    for step in reversed(list(_open)):
        step.abandon()
