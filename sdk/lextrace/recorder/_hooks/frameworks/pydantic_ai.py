"""Pydantic AI, every run of which goes through `Agent.iter`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from types import ModuleType
from typing import Any

from lextrace.recorder._boundary import quietly
from lextrace.recorder._context import current
from lextrace.recorder._hooks.frameworks.work import (
    Ending,
    Inside,
    ToolWork,
    Work,
    as_work,
    begin_agent,
    inside,
    is_running,
)
from lextrace.recorder._hooks.patching import patch
from lextrace.recorder._pipeline import Pipeline, library
from lextrace.recorder._requests.workers import follow_words
from lextrace.recorder._steps import LiveStep


def attach(pipeline: Pipeline, module: ModuleType) -> None:
    patch("pydantic_ai.agent:Agent.iter", partial(_running, pipeline), "steps")
    # Every toolset is called through the one that combines them, inside any span of Pydantic AI's.
    calling = as_work(partial(_begin_tool, pipeline))
    patch("pydantic_ai.toolsets.combined:CombinedToolset.call_tool", calling, "tool_inputs")


def _running(pipeline: Pipeline, iterate: Any) -> Any:
    # An agent with no name takes that of its caller's variable. Pydantic AI looks past this frame
    # for the caller only because the agent is called `self` here.
    @asynccontextmanager
    async def run(self: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        outer = _outer_step(*args, **kwargs)
        with Inside(outer, adopt=True) if outer else nullcontext():
            async with iterate(self, *args, **kwargs) as agent_run:
                if (work := _begin_agent(pipeline, self, *args, **kwargs)) is None:
                    yield agent_run
                    return
                with Ending(work), inside(work):
                    yield agent_run
                    work.gave(agent_run)

    return run


@quietly
def _outer_step(user_prompt: Any = None, **_: Any) -> LiveStep | None:
    follow_words(user_prompt)
    return current()


@quietly
def _begin_agent(pipeline: Pipeline, agent: Any, user_prompt: Any = None, **_: Any) -> Work:
    work = begin_agent(
        pipeline, agent.name or "agent", lambda run: run.result and run.result.output
    )
    work.step.set("lextrace.library", library("pydantic-ai-slim") or None)
    pieces = user_prompt if isinstance(user_prompt, list | tuple) else [user_prompt]
    work.asked("\n".join(piece for piece in pieces if isinstance(piece, str)))
    return work


def _begin_tool(
    pipeline: Pipeline, toolset: Any, name: str, tool_args: Any, ctx: Any, tool: Any
) -> Work | None:
    if is_running(name):
        return None
    work = ToolWork(pipeline, name, ctx.tool_call_id, tool_args)
    work.run.received(tool_args, declared=tool_args)
    return work
