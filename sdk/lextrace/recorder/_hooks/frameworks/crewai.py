"""CrewAI: crews and flows are runs, and an agent is named by its role."""

from collections.abc import Callable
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
    tool_received,
)
from lextrace.recorder._hooks.patching import find, patch, patch_overrides
from lextrace.recorder._pipeline import Pipeline
from lextrace.recorder._requests.workers import follow_words

_RUNS = ("Crew.kickoff", "Crew.akickoff", "Flow.kickoff_async")
_QUESTION_KEYS = ("question", "query", "input", "message", "statement")


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    for method in _RUNS:
        patch(f"crewai:{method}", as_work(partial(_begin_run, pipeline)), "steps")
    for method in ("execute_task", "aexecute_task"):
        patch(f"crewai:Agent.{method}", as_work(partial(_begin_task, pipeline)), "steps")
    for method in ("kickoff", "kickoff_async"):
        patch(f"crewai:Agent.{method}", as_work(partial(_begin_alone, pipeline)), "steps")

    # The model knows a tool by this form of its name.
    spelled = find("crewai.utilities.string_utils:sanitize_tool_name", None) or str
    run = as_work(partial(_begin_tool, pipeline, spelled))
    invoke = as_work(partial(_begin_structured_tool, pipeline, spelled))
    for prefix in ("", "a"):
        patch_overrides(f"crewai.tools.base_tool:BaseTool.{prefix}run", run, "tool_inputs")
        structured = f"crewai.tools.structured_tool:CrewStructuredTool.{prefix}invoke"
        patch(structured, invoke, "tool_inputs")
    patch("crewai.tools.base_tool:BaseTool._validate_kwargs", _receiving, "tool_inputs")
    patch("crewai.tools.structured_tool:CrewStructuredTool._parse_args", _receiving, "tool_inputs")


def _begin_run(
    pipeline: Pipeline, runner: Any, inputs: Any = None, *args: Any, **kwargs: Any
) -> Work | None:
    kind = type(runner)
    if kind.__module__.startswith("crewai.") and kind.__name__ != "Crew":
        return None  # CrewAI's own machinery, such as an agent's loop, is made of flows too.
    name = getattr(runner, "name", None) or kind.__name__
    return begin_run(pipeline, name, "crewai", _question_in(inputs), _answer_in)


def _question_in(inputs: Any) -> str | None:
    """Of the inputs that fill the tasks' templates: the one named so, else the longest."""
    texts = {key: value for key, value in (inputs or {}).items() if isinstance(value, str)}
    named = next((texts[key] for key in _QUESTION_KEYS if key in texts), None)
    return named or max(texts.values(), key=len, default=None)


def _answer_in(result: Any) -> str | None:
    return result if isinstance(result, str) else getattr(result, "__dict__", {}).get("raw")


def _begin_task(pipeline: Pipeline, agent: Any, *args: Any, **kwargs: Any) -> Work | None:
    role = agent.role.strip()
    return None if is_running(role) else begin_agent(pipeline, role, _answer_in)  # It may retry.


def _begin_alone(
    pipeline: Pipeline, agent: Any, messages: Any = None, *args: Any, **kwargs: Any
) -> Work | None:
    follow_words(messages)
    if work := _begin_task(pipeline, agent):
        work.asked(messages)
    return work


def _begin_tool(
    pipeline: Pipeline, spelled: Callable[[str], str], tool: Any, /, *args: Any, **kwargs: Any
) -> Work | None:
    name = spelled(tool.name)
    if is_running(name):
        return None
    return ToolWork(pipeline, name, None, kwargs or list(args), getattr(tool, "func", None))


def _begin_structured_tool(
    pipeline: Pipeline, spelled: Callable[[str], str], tool: Any, input: Any, *_: Any, **__: Any
) -> Work | None:
    name = spelled(tool.name)
    return None if is_running(name) else ToolWork(pipeline, name, None, input)


def _receiving(validate: Any) -> Any:
    def validated(*args: Any, **kwargs: Any) -> Any:
        arguments = validate(*args, **kwargs)
        tool_received(arguments)
        return arguments

    return validated
