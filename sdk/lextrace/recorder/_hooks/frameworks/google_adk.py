"""Google's ADK, hooked at the methods that its agents and tools implement."""

from functools import partial
from types import ModuleType
from typing import Any

from lextrace.recorder._hooks.frameworks.work import (
    ToolWork,
    Work,
    as_work,
    begin_agent,
    begin_run,
    is_running,
)
from lextrace.recorder._hooks.patching import patch, patch_overrides
from lextrace.recorder._pipeline import Pipeline


def attach_to_runners(pipeline: Pipeline, module: ModuleType) -> None:
    patch(f"{module.__name__}:Runner.run_async", as_work(partial(_begin_run, pipeline)), "steps")


def attach_to_agents(pipeline: Pipeline, module: ModuleType) -> None:
    running = as_work(partial(_begin_agent, pipeline))
    patch_overrides(f"{module.__name__}:BaseAgent._run_async_impl", running, "steps")


def attach_to_tools(pipeline: Pipeline, module: ModuleType) -> None:
    calling = as_work(partial(_begin_tool, pipeline))
    patch_overrides(f"{module.__name__}:BaseTool.run_async", calling, "tool_inputs")


def _begin_run(pipeline: Pipeline, runner: Any, **given: Any) -> Work:
    work = begin_run(pipeline, runner.app_name, "google-adk", given.get("new_message"), _answer_in)
    for key, name in (("user.id", "user_id"), ("gen_ai.conversation.id", "session_id")):
        work.step.set(key, work.step.privacy.label(given.get(name)))
    return work


def _answer_in(event: Any) -> str | None:
    if not event.content or not event.is_final_response():
        return None
    return "".join(part.text or "" for part in event.content.parts or () if not part.thought)


def _begin_agent(pipeline: Pipeline, agent: Any, *args: Any, **kwargs: Any) -> Work | None:
    return None if is_running(agent.name) else begin_agent(pipeline, agent.name)


def _begin_tool(pipeline: Pipeline, tool: Any, *given: Any, **named: Any) -> Work | None:
    if is_running(tool.name):
        return None
    call_id = getattr(named.get("tool_context"), "function_call_id", None)
    function = getattr(tool, "func", None)
    return ToolWork(pipeline, tool.name, call_id, named.get("args"), function, _failure_in)


def _failure_in(result: Any) -> Any:
    """How ADK answers a call that lacks an argument, without running the function."""
    return result["error"] if isinstance(result, dict) and result.keys() == {"error"} else None
