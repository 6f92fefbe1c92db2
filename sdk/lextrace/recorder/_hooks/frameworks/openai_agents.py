"""The OpenAI Agents SDK. It opens its own kind of span for each agent and tool, traced or not."""

from asyncio import CancelledError, Task
from functools import partial
from operator import attrgetter
from types import ModuleType
from typing import Any

from lextrace.recorder._boundary import quietly
from lextrace.recorder._context import entered
from lextrace.recorder._hooks.frameworks.work import (
    ToolWork,
    Work,
    as_work,
    begin_agent,
    begin_run,
    inside,
    running_tool,
    tool_received,
)
from lextrace.recorder._hooks.patching import patch
from lextrace.recorder._pipeline import Pipeline, installed

_open: dict[int, Work] = {}  # By the id of the SDK's span, which takes no weak reference.


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    if not (installed("openai-agents") and hasattr(module, "function_tool")):
        return  # Many apps have a package of their own called `agents`.
    patch("agents.run:AgentRunner.run", as_work(partial(_begin_run, pipeline)), "steps")
    patch("agents.run:AgentRunner.run_streamed", partial(_streaming, pipeline), "steps")
    for span in ("NoOpSpan", "SpanImpl"):
        patch(f"agents.tracing.spans:{span}.start", partial(_starting, pipeline), "steps")
        patch(f"agents.tracing.spans:{span}.finish", _finishing, "steps")
        patch(f"agents.tracing.spans:{span}.set_error", _failing, "steps")
    patch("agents.tool_context:ToolContext.__init__", _naming_call, "tool_inputs")
    patch("agents.function_schema:FuncSchema.to_call_args", _receiving, "tool_inputs")


def _begin_run(
    pipeline: Pipeline, runner: Any, starting_agent: Any, input: Any, **options: Any
) -> Work:
    name = getattr(options.get("run_config"), "workflow_name", None) or "Agent workflow"
    question = input if isinstance(input, str | list) else None  # Else a run that is resumed.
    return begin_run(pipeline, name, "openai-agents", question, attrgetter("final_output"))


def _streaming(pipeline: Pipeline, run_streamed: Any) -> Any:
    def run(*args: Any, **kwargs: Any) -> Any:
        if (work := quietly(_begin_run)(pipeline, *args, **kwargs)) is None:
            return run_streamed(*args, **kwargs)
        try:
            with inside(work):
                result = run_streamed(*args, **kwargs)
        except BaseException as error:
            work.end(error)
            raise
        _end_with_task(work, result)
        return result

    return run


@quietly
def _end_with_task(work: Work, result: Any) -> None:
    def done(task: "Task[Any]") -> None:
        work.gave(result)
        work.end(CancelledError() if task.cancelled() else task.exception())

    result.run_loop_task.add_done_callback(done)


def _starting(pipeline: Pipeline, start: Any) -> Any:
    def started(span: Any, /, *args: Any, **kwargs: Any) -> None:
        start(span, *args, **kwargs)  # First, so that another instrumentor's span is open.
        _begin_span(pipeline, span)

    return started


@quietly
def _begin_span(pipeline: Pipeline, span: Any) -> None:
    data = span.span_data
    if data.type == "agent":
        work = begin_agent(pipeline, data.name)
    elif data.type == "function":
        work = ToolWork(pipeline, data.name, None, None)
    else:
        return
    _open[id(span)] = work
    entered.set(work.step)  # Once it has ended, its parent is the current step again.


def _finishing(finish: Any) -> Any:
    def finished(span: Any, /, *args: Any, **kwargs: Any) -> None:
        if work := _open.pop(id(span), None):
            work.gave(getattr(span.span_data, "output", None))
            work.end()
        finish(span, *args, **kwargs)

    return finished


def _failing(set_error: Any) -> Any:
    def failed(span: Any, error: Any) -> None:
        if work := _open.get(id(span)):
            _fail(work, error)
        set_error(span, error)

    return failed


@quietly
def _fail(work: Work, error: Any) -> None:
    work.step.fail(str(error["message"]), str((error.get("data") or {}).get("error", "")))


def _naming_call(init: Any) -> Any:
    def made(context: Any, /, *args: Any, **kwargs: Any) -> None:
        init(context, *args, **kwargs)
        _name_call(context)

    return made


@quietly
def _name_call(context: Any) -> None:
    """The span has only the tool's name. The call's id and arguments come just after it."""
    if run := running_tool():
        run.step.set("gen_ai.tool.call.id", context.tool_call_id)
        run.asked_with(context.tool_arguments)


def _receiving(to_call_args: Any) -> Any:
    def converted(schema: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
        tool_received(vars(data))
        return to_call_args(schema, data, *args, **kwargs)

    return converted
