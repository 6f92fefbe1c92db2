"""One client's request as one trace, with the answer as it was delivered."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from opentelemetry import context, trace
from typing_extensions import Self

from lextrace.recorder._boundary import quietly
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._steps import LiveStep, Operation, current, entered


class _Block:
    """Makes a step current. A generator may leave it in another context than it entered it."""

    def __init__(self, step: LiveStep) -> None:
        self.step = step
        self._outer_step, self._outer_context = entered.get(), context.get_current()
        self._context = trace.set_span_in_context(step.span)
        entered.set(step)
        context.attach(self._context)

    @quietly
    def leave(self, error: BaseException | None) -> None:
        if entered.get() is self.step:
            entered.set(self._outer_step)
        if context.get_current() is self._context:
            context.attach(self._outer_context)
        self.step.end(error)


class Consultation:
    """What `lextrace.consultation` returns. Use it with `with` or `async with`."""

    def __init__(
        self, pipeline: Pipeline | None, name: str, question: str, labels: dict[str, object]
    ) -> None:
        self._pipeline, self._name = pipeline, name
        self._question, self._labels = question, labels
        self._block: _Block | None = None
        self._answer: list[str] | None = None

    @property
    def trace_id(self) -> str | None:
        """32 hex digits to keep beside the answer, or None while nothing is recorded."""
        if self._block is None:
            return None
        return f"{self._block.step.span.get_span_context().trace_id:032x}"

    def answer(self, text: str) -> str:
        """Record the whole answer as the client gets it, and return it."""
        self._answer = [text]
        return text

    def answer_part(self, text: str) -> str:
        """Record the next piece of a streamed answer, and return it."""
        if self._answer is None:
            self._answer = []
        self._answer.append(text)
        return text

    @contextmanager
    def agent(self, name: str) -> Iterator[None]:
        """Name the agent that makes the calls, and any changes, inside the block."""
        block = self._open(str(name), "invoke_agent")
        try:
            yield
        except BaseException as error:
            if block:
                block.leave(error)
            raise
        if block:
            block.leave(None)

    def __enter__(self) -> Self:
        self._block = self._open(self._name, "invoke_workflow")
        self._describe()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._block:
            self._describe()
            self._block.leave(error)

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.__exit__(kind, error, traceback)

    @quietly
    def _open(self, name: str, operation: Operation) -> _Block | None:
        if self._pipeline is None:
            return None
        parent = current()
        if self._block and (parent is None or parent.watch is not self._block.step.watch):
            parent = self._block.step
        agent = name if operation == "invoke_agent" else None
        return _Block(LiveStep(self._pipeline, name, operation, parent, agent=agent))

    @quietly
    def _describe(self) -> None:
        if self._block is None:
            return
        step = self._block.step
        step.set("gen_ai.workflow.name", self._name)
        step.set("lextrace.watched", True)
        step.set_text("lextrace.question", str(self._question))
        if self._answer is not None:
            pieces = (str(piece) for piece in self._answer if piece is not None)
            step.set_text("lextrace.answer", "".join(pieces))
        for key, value in self._labels.items():
            step.set(key, None if value is None else step.privacy.label(str(value)))
