"""The task inside the prompts of smolagents, for traces that record only its model calls."""

import re

_TASK = re.compile(r"\ANew task:\n(.+)|Here is your task:\n```\n(.+)\n```\nFirst in part 1", re.S)


def task_in(prompt: str) -> str | None:
    found = _TASK.search(prompt)
    return (found[1] or found[2]).strip() if found else None
