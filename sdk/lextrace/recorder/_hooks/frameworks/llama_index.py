"""LlamaIndex, through a span handler on its root dispatcher."""

import inspect
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from lextrace.recorder._boundary import quietly
from lextrace.recorder._context import current, entered
from lextrace.recorder._hooks.frameworks.work import (
    ToolWork,
    Work,
    begin_agent,
    begin_run,
    events_of,
    items_of,
)
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._privacy import to_json
from lextrace.recorder._steps import LiveStep

_ENGINE_METHODS = ("query", "aquery", "chat", "achat")
_QUESTION_FIELDS = ("user_msg", "query", "question", "input", "message")


@dataclass(slots=True)
class _Run:
    """An agent's turn takes several steps of its workflow, so it lasts until the next agent's."""

    has_agents: bool
    agent: Work | None = None


class _Retrieval(Work):
    @quietly
    def gave(self, result: Any) -> None:
        found = [{"id": each.node_id, "content": each.get_content()} for each in result]
        self.step.set_text("gen_ai.retrieval.documents", to_json(found))


class Handler:
    """A span handler, but no subclass, since LlamaIndex may not be installed."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._open: dict[str, tuple[Work, LiveStep | None]] = {}  # With the step around it.
        self._runs: dict[str, _Run] = {}

    @quietly
    def span_enter(
        self, id_: str, bound_args: Any, instance: Any = None, parent_id: str = "", **_: Any
    ) -> None:
        """An id is `Class.method-UUID`."""
        method = id_.partition("-")[0].rpartition(".")[2]
        given, outer = bound_args.arguments, entered.get()
        first = next(iter(given.values()), None)
        run, work = self._runs.get(parent_id), None
        if method == "run" and "start_event" in given:
            self._runs[id_] = _Run(has_agents=hasattr(instance, "run_agent_step"))
            work = self._begin_run(instance, _question_in(given["start_event"]))
        elif run is not None and run.has_agents:
            work = self._agent_step(run, method, given.get("ev"))
        elif run is not None:
            work = begin_agent(self._pipeline, method)  # A step of the app's own workflow.
        elif method in ("retrieve", "aretrieve"):
            step = LiveStep(self._pipeline, type(instance).__name__, "retrieval", current())
            step.set_text("gen_ai.retrieval.query.text", str(first))
            work = _Retrieval(step)
        elif method in _ENGINE_METHODS and "Engine" in type(instance).__name__:
            work = self._begin_run(instance, str(first))
        if work is not None:
            self._open[id_] = work, outer
            entered.set(work.step)

    def _begin_run(self, instance: Any, question: str | None) -> Work:
        name = type(instance).__name__
        return begin_run(self._pipeline, name, "llama-index-core", question, _answer_in)

    def _agent_step(self, run: _Run, method: str, event: Any) -> Work | None:
        if method == "run_agent_step":
            if run.agent and run.agent.step.name != event.current_agent_name:
                run.agent.end()
                run.agent = None
            run.agent = run.agent or begin_agent(self._pipeline, event.current_agent_name)
        if run.agent:
            entered.set(run.agent.step)  # Each step of a workflow has a task of its own.
        if method != "call_tool":
            return None
        return _AgentsTool(self._pipeline, event.tool_name, event.tool_id, event.tool_kwargs)

    @quietly
    def span_exit(self, id_: str, result: Any = None, **_: Any) -> None:
        if (work := self._leave(id_, None)) is None:
            return
        held = getattr(result, "__dict__", {})
        if inspect.isgenerator(stream := held.get("response_gen")):  # The model is yet to be asked.
            held["response_gen"] = items_of(Work(work.step), stream)
        elif inspect.isasyncgen(stream):
            held["response_gen"] = events_of(Work(work.step), stream)
        else:
            work.gave(result)
            work.end()

    @quietly
    def span_drop(self, id_: str, err: BaseException | None = None, **_: Any) -> None:
        if work := self._leave(id_, err):
            work.end(err)

    def _leave(self, id: str, error: BaseException | None) -> Work | None:
        if (run := self._runs.pop(id, None)) and run.agent:
            run.agent.end(error)
        work, outer = self._open.pop(id, (None, None))
        if work is not None and entered.get() is work.step:
            entered.set(outer)
        return work

    def capture_propagation_context(self) -> dict[str, Any]:
        return {}

    def restore_propagation_context(self, context: object) -> None:
        pass

    def close(self) -> None:
        pass


class _AgentsTool(ToolWork):
    @quietly
    def gave(self, result: Any) -> None:
        if output := getattr(result, "tool_output", None):  # None while it waits for a person.
            self.run.returned(output.content)
            if output.is_error:
                self.step.fail("ToolError", output.content)


def _question_in(event: Any) -> str | None:
    values = (getattr(event, name, None) for name in _QUESTION_FIELDS)
    return next(filter(None, map(_words, values)), None)


def _answer_in(result: Any) -> str | None:
    result = getattr(result, "result", result)  # A workflow's last event holds what it returns.
    return _words(getattr(result, "response", result))


def _words(value: Any) -> str | None:
    """Of text or of a chat message."""
    words = getattr(value, "content", value)
    return words if isinstance(words, str) else None


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    module.get_dispatcher().add_span_handler(Handler(pipeline))
