"""What the recorder cannot see. It says so once, and marks the steps so that they never pass."""

import logging
import time
from typing import Literal

# The collector words each as `unchecked.not_recorded.<topic>`.
Topic = Literal[
    "messages",
    "model_calls",
    "tool_inputs",
    "requests",
    "lookups",
    "steps",
    "own_requests",
    "other",
]

log = logging.getLogger("lextrace.recorder")

_FOR_EVER = 2**63
_said: set[str] = set()
_until: dict[Topic, int] = {}


def cannot_record(topic: Topic, cause: str, mend: str = "", *, lasting: bool = True) -> None:
    """Warn once for each `cause`, and mark the steps that are open now.

    `cause` must not quote a client. `mend` is the command that mends it. A `lasting` gap, such as
    a hook that could not be attached, marks every later step too.
    """
    _until[topic] = max(_until.get(topic, 0), _FOR_EVER if lasting else time.time_ns())
    say_once(f"lextrace cannot record fully: {cause}", mend)


def say_once(problem: str, mend: str = "") -> None:
    """For a problem that leaves no gap in a trace, such as a destination that cannot be used."""
    if problem not in _said:
        _said.add(problem)
        log.warning("%s", f"{problem}. To mend it: {mend}" if mend else problem)


def gaps_since(start_ns: int) -> list[str]:
    return sorted(topic for topic, end_ns in _until.copy().items() if end_ns >= start_ns)
