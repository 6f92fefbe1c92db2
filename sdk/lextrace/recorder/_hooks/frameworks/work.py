"""What every framework has in some form: a run, an agent's turn in it, and a tool's call."""

import inspect
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from contextlib import ExitStack, aclosing
from contextvars import ContextVar
from typing import Any

from opentelemetry import context, trace

from lextrace._providers.messages import read_message
from lextrace._providers.parts import text
from lextrace.recorder._boundary import quietly
from lextrace.recorder._call_sites import CallSite
from lextrace.recorder._calls.tool_runs import ToolRun
from lextrace.recorder._calls.twins import supply_text, twin_for
from lextrace.recorder._context import current, entered
from lextrace.recorder._hooks.patching import Wrap
from lextrace.recorder._mutations.message_content import copied
from lextrace.recorder._pipeline import Pipeline, library
from lextrace.recorder._privacy import to_json
from lextrace.recorder._requests.workers import follow_words
from lextrace.recorder._steps import LiveStep

_running_tool: ContextVar[ToolRun | None] = ContextVar("lextrace.running_tool", default=None)


class Work:
    """A step of a framework's. `answer_in` finds the answer in a result, or in each event."""

    def __init__(self, step: LiveStep, answer_in: Callable[[Any], Any] | None = None) -> None:
        self.step = step
        self._answer_in = answer_in

    def asked(self, question: Any) -> None:
        """`question` is text, a message or a list of messages."""
        if self.step.wants_text and question:
            items = copied(question if isinstance(question, list) else [question])
            messages = [read_message(i if isinstance(i, dict) else {"content": i}) for i in items]
            self.step.set("gen_ai.input.messages", to_json(messages))

    @quietly
    def gave(self, result: Any) -> None:
        if self.step.wants_text and self._answer_in and (answer := self._answer_in(result)):
            words = answer if isinstance(answer, str) else to_json(copied(answer, str))
            reply = {"role": "assistant", "parts": [text(words)]}
            self.step.set("gen_ai.output.messages", to_json([reply]))

    @quietly
    def end(self, error: BaseException | None = None) -> None:
        self.step.end(error)


class ToolWork(Work):
    """`failure_in` finds the error in a result, where a framework returns it instead of raising."""

    def __init__(
        self,
        pipeline: Pipeline,
        name: str,
        call_id: str | None,
        arguments: Any,
        function: Any = None,
        failure_in: Callable[[Any], Any] | None = None,
    ) -> None:
        twin = twin_for("execute_tool", name)
        self.run = ToolRun(pipeline, name, call_id, None, current(), twin)
        super().__init__(self.run.step)
        supply_text(self.step)
        self.run.asked_with(arguments)
        self._failure_in = failure_in
        if code := getattr(function and inspect.unwrap(function), "__code__", None):
            self.step.locate(CallSite.of_code(code))
        _running_tool.set(self.run)

    @quietly
    def gave(self, result: Any) -> None:
        self.run.returned(result)
        if self._failure_in and (failure := self._failure_in(result)):
            self.step.fail("ToolError", str(failure))


def running_tool() -> ToolRun | None:
    run = _running_tool.get()
    return run if run is not None and run.step is entered.get() and not run.step.ended else None


@quietly
def tool_received(arguments: Mapping[str, Any]) -> None:
    """What the running tool's function gets, once the framework has converted its arguments."""
    if run := running_tool():
        run.received(arguments, declared=run.asked)


def begin_run(
    pipeline: Pipeline, name: str, distribution: str, question: Any, answer_in: Callable[[Any], Any]
) -> Work:
    follow_words(question)
    work = Work(LiveStep(pipeline, name, "invoke_workflow", current()), answer_in)
    work.step.set("gen_ai.workflow.name", name)
    work.step.set("lextrace.library", library(distribution) or None)
    work.asked(question)
    return work


def begin_agent(
    pipeline: Pipeline, name: str, answer_in: Callable[[Any], Any] | None = None
) -> Work:
    twin = twin_for("invoke_agent", name)
    step = LiveStep(pipeline, name, "invoke_agent", current(), agent=name, twin=twin)
    supply_text(step)
    return Work(step, answer_in)


def is_running(name: str) -> bool:
    """For a hook that is reached twice for one piece of work, as through `super()`."""
    step = entered.get()
    return step is not None and not step.ended and step.name == name


class Inside:
    """Makes a step current for a block. A generator enters it again for each item.

    With `adopt`, spans that the framework itself makes in the block fall under the step.
    """

    def __init__(self, step: LiveStep, *, adopt: bool) -> None:
        self._step: LiveStep | None = step
        self._context = None
        if adopt and step.pipeline.joined and not step.encloses(trace.get_current_span()):
            self._context = trace.set_span_in_context(step.anchor)

    def __enter__(self) -> None:
        self._outer = entered.get()
        entered.set(self._step)
        if self._context is not None:
            self._token = context.attach(self._context)

    def __exit__(self, *_: object) -> None:
        self._step = entered.get()
        entered.set(self._outer)
        if self._context is not None:
            self._context = context.get_current()
            context.detach(self._token)


def as_work(begin: Callable[..., Work | None]) -> Wrap:
    """Make each call of a function a step. `begin` is given the call's own arguments."""
    begin = quietly(begin)

    def wrap(original: Any) -> Any:
        def called(*args: Any, **kwargs: Any) -> Any:
            if (work := begin(*args, **kwargs)) is None:
                return original(*args, **kwargs)
            with ExitStack() as ending, inside(work):
                ending.enter_context(Ending(work))
                result = original(*args, **kwargs)
                if inspect.iscoroutine(result):  # The work is yet to be done.
                    ending.pop_all()
                    return _result_of(work, result)
                work.gave(result)
                return result

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            pending = original(*args, **kwargs)
            work = begin(*args, **kwargs)
            return await (_result_of(work, pending) if work else pending)

        async def iterated(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, None]:
            events = original(*args, **kwargs)
            if work := begin(*args, **kwargs):
                events = events_of(work, events)
            async with aclosing(events):
                async for event in events:
                    yield event

        if inspect.isasyncgenfunction(original):
            return iterated
        return awaited if inspect.iscoroutinefunction(original) else called

    return wrap


def inside(work: Work) -> Inside:
    return Inside(work.step, adopt=work.step.is_workflow)


class Ending:
    """Ends the work with the block. A reader that stops reading a finished run is no failure."""

    def __init__(self, work: Work) -> None:
        self._work = work

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._work.end(None if isinstance(error, GeneratorExit) else error)


async def _result_of(work: Work, pending: Awaitable[Any]) -> Any:
    with Ending(work), inside(work):
        result = await pending
        work.gave(result)
        return result


async def events_of(work: Work, events: AsyncGenerator[Any, Any]) -> AsyncGenerator[Any, None]:
    """The step is current while the generator runs, and not while its reader does."""
    running = inside(work)
    with Ending(work):
        try:
            while True:
                with running:
                    event = await anext(events, running)
                if event is running:
                    return
                work.gave(event)
                yield event
        finally:
            with running:
                await events.aclose()


def items_of(work: Work, items: Generator[Any, Any, Any]) -> Generator[Any, None, None]:
    """As `events_of`, for a plain generator."""
    running = inside(work)
    with Ending(work):
        try:
            while True:
                with running:
                    item = next(items, running)
                if item is running:
                    return
                yield item
        finally:
            with running:
                items.close()
