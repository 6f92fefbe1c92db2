"""Groups the calls that plain code makes under the app's function that made them."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from opentelemetry import trace

from lextrace.recorder._call_sites import CallSite
from lextrace.recorder._pipeline import Pipeline

MOST_WAITING = 500

# A name such as `_sync_call` or `generate_with_retry` says how a model is called, not what for.
_HOW = re.compile(
    r"a?sync|call|llm|model|gemini|openai|gpt|claude|anthropic|retry|retries|fallback|backoff"
    r"|wrapper|wrapped|inner|consume|producer|worker|chunks|completion|http|api"
)
_NEUTRAL = re.compile(
    r"a|do|with|once|safe|ask|query|run|invoke|execute|generate|create|send|get|post|fetch"
    r"|request|chat|stream|content|text|json|response|pipeline"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_a-z]+")


@dataclass(eq=False)
class Function:
    """Calls in a row that came by way of the same functions."""

    span: trace.Span
    above: trace.Span
    stack: Sequence[CallSite]  # Innermost first.
    start_ns: int
    running: int = 0
    end_ns: int = 0


class Functions:
    """Those of one request. They are named at its end, when it shows which ones are helpers."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._lock = threading.RLock()  # A call may be ended by the garbage collector.
        self._waiting: list[Function] = []
        self._callers: dict[str, set[str]] = defaultdict(set)
        self._closed = False

    def enter(self, above: trace.Span, stack: Sequence[CallSite]) -> Function:
        with self._lock:
            if (function := self._continued(above, stack)) is None:
                if len(self._waiting) >= MOST_WAITING:
                    self._end_idle()
                kind = trace.SpanKind.INTERNAL
                span = self._pipeline.start_span(stack[0].function, above, kind, 0)
                function = Function(span, above, stack, time.time_ns())
                self._waiting.append(function)
                for called, caller in pairwise(stack):
                    self._callers[called.function].add(caller.function)
            function.running += 1
        return function

    def leave(self, function: Function) -> None:
        with self._lock:
            function.running -= 1
            function.end_ns = time.time_ns()
            if self._closed:
                self._end_idle()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end_idle()

    def _continued(self, above: trace.Span, stack: Sequence[CallSite]) -> Function | None:
        """The same functions' last turn, unless another has begun since its last call ended."""
        for function in reversed(self._waiting):
            if function.above is above and _same(function.stack, stack):
                latest = self._waiting[-1].start_ns
                return function if function.running or function.end_ns >= latest else None
        return None

    def _end_idle(self) -> None:
        idle = [function for function in self._waiting if not function.running]
        self._waiting = [function for function in self._waiting if function.running]
        for function in idle:
            # A function that several others went through is their helper.
            site = next(
                (site for site in function.stack if len(self._callers[site.function]) < 2),
                function.stack[0],
            )
            function.span.update_name(site.function)
            function.span.set_attributes(
                {
                    "gen_ai.operation.name": "invoke_agent",
                    "gen_ai.agent.name": site.function,
                    **site.attributes,
                }
            )
            function.span.end(function.end_ns)


def telling(sites: Sequence[CallSite]) -> list[CallSite]:
    """The functions whose names say what they are for or, if none does, the innermost one."""
    named = [site for site in sites if not site.function.startswith("<")]
    return [site for site in named if not _says_only_how(site.function)] or named[:1]


def _says_only_how(name: str) -> bool:
    words = [word for word in map(str.lower, _WORD.findall(name)) if not _NEUTRAL.fullmatch(word)]
    return bool(words) and all(map(_HOW.fullmatch, words))


def _same(one: Sequence[CallSite], other: Sequence[CallSite]) -> bool:
    return [site.function for site in one] == [site.function for site in other]
