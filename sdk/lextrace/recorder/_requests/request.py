"""What web requests and consultations share. `_context.current_request` gives the running one."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from types import FrameType
from typing import Any

from opentelemetry import trace

from lextrace.recorder._call_sites import app_stack
from lextrace.recorder._pipeline import Pipeline, is_own
from lextrace.recorder._requests.bodies import leaves, parsed_json
from lextrace.recorder._requests.dialogue import Corpus, is_prose
from lextrace.recorder._requests.functions import Function, Functions, telling
from lextrace.recorder._steps import LiveStep

MOST_CALLS = 64  # Of the first calls and of the last ones, whose texts are compared with bodies.
_SENT = ("gen_ai.input.", "gen_ai.system_instructions", "gen_ai.prompt", "llm.input", "input.")
_WRITTEN = ("gen_ai.output.", "gen_ai.completion", "llm.output", "output.")
_TEXTS = ("content", "text", "value", "messages", "arguments")

opening = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=opening.acquire, after_in_parent=opening.release, after_in_child=opening.release
    )


class Call:
    """A model call's attributes, which are filled in as it goes, and those of its twin."""

    def __init__(self, step: LiveStep) -> None:
        self.step = step
        self._ours, self._twin = step.attributes, step.twin

    def texts(self, prefixes: tuple[str, ...]) -> Iterator[str]:
        theirs: Mapping[str, Any] = getattr(self._twin, "attributes", None) or {}
        for key, value in (*self._ours.items(), *theirs.items()):
            if isinstance(value, str) and key.startswith(prefixes):
                yield from _strings(value)


class Request:
    """Most requests call no model, so nothing is made for one until its first step."""

    pipeline: Pipeline
    started_ns: int
    frame: FrameType | None = None
    opened: LiveStep | None = None  # The root, if it has been made.
    responded = False  # The response's last byte has been handed over.
    ended = False

    def root(self) -> LiveStep:
        if self.opened is None:
            with opening:
                if self.opened is None:
                    self._functions = Functions(self.pipeline)
                    self._function_of: dict[LiveStep, Function] = {}
                    self._first: list[Call] = []
                    self._last: deque[Call] = deque(maxlen=MOST_CALLS)
                    self.opened = self._open_root()
                    self._root_opened(self.opened)
        return self.opened

    def place(self, step: LiveStep, above: trace.Span) -> trace.Span:
        """The span for a new step to hang from: its function's, if plain code began it."""
        if step.is_model:
            self._last.append(call := Call(step))
            if len(self._first) < MOST_CALLS:
                self._first.append(call)
        in_plain_code = step.parent is not None and step.parent.holds_plain_code
        if not (in_plain_code and step.is_call and (stack := telling(app_stack()))):
            return above
        if step.twin is not None:  # Another instrumentor has placed it, so it can only be named.
            if step.is_model:
                step.set("lextrace.function", stack[0].function)
            return above
        if _is_frameworks(above):
            return above
        function = self._function_of[step] = self._functions.enter(above, stack)
        return function.span

    def closing(self, step: LiveStep) -> None:
        """The step's attributes are about to be written."""
        if function := self._function_of.pop(step, None):
            self._functions.leave(function)
        if step is self.opened:
            self.ended = True
            self._functions.close()

    def sent(self) -> Corpus:
        return Corpus(text for call in self._first[:] for text in call.texts(_SENT))

    def written(self) -> Corpus:
        return Corpus(text for call in list(self._last) for text in call.texts(_WRITTEN))

    def own_words(self) -> Iterable[str]:
        """What the client said."""
        raise NotImplementedError

    def is_subject_of(self, texts: Iterable[str]) -> bool:
        """Whether they repeat what the client or a model said in this request."""
        said = [*self.own_words(), *(self.written().texts if self.opened else ())]
        return any(map(Corpus(texts).holds, islice(filter(is_prose, said), 4 * MOST_CALLS)))

    def _open_root(self) -> LiveStep:
        raise NotImplementedError

    def _root_opened(self, root: LiveStep) -> None:
        pass


def _strings(attribute: str) -> Iterator[str]:
    """A structured reply is JSON inside the JSON of its message."""
    for field in leaves(parsed_json(attribute) or attribute):
        if not field.path or "arguments" in field.path or field.path[-1] in _TEXTS:
            inner = parsed_json(field.text) if field.text[:1] in "{[" else None
            yield from (each.text for each in leaves(inner or field.text))


def _is_frameworks(span: trace.Span) -> bool:
    """Whether an agent framework that emits its own spans has named the caller already."""
    attributes = {} if is_own(span) else getattr(span, "attributes", None) or {}
    return any(key.startswith(("gen_ai.", "openinference.", "traceloop.")) for key in attributes)
