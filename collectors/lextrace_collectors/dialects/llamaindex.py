"""LlamaIndex, whose spans are named for its methods and hold Python representations."""

import re

from msgspec.structs import replace

from lextrace_collectors.dialects.values import text
from lextrace_collectors.model.trace import Step

_AGENT = re.compile(r"current_agent_name='([^']+)'")


def read(step: Step) -> Step:
    owner, _, method = step.name.partition(".")
    if step.kind == "llm" and method.startswith(("_prepare", "_validate", "get_tool_calls")):
        return replace(step, kind="other", inputs=(), outputs=(), model=None)
    if step.kind == "other" and method == "run" and "Agent" in owner:
        return replace(step, kind="agent", agent=owner)
    if step.kind == "other" and (named := _AGENT.search(text(step.input_text))):
        return replace(step, agent=named[1])
    return step
