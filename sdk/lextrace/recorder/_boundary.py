"""The line that the recorder's own errors never cross."""

import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from lextrace.recorder._gaps import cannot_record, log

__all__ = ["log", "quietly"]

P = ParamSpec("P")
R = TypeVar("R")


def quietly(function: Callable[P, R], *, hook_for: str = "") -> Callable[P, R | None]:
    """Make a failure a gap in the record, and return None. With `LEXTRACE_STRICT`, raise it.

    `hook_for` names the library that `function` attaches to. That gap lasts.
    """

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if os.environ.get("LEXTRACE_STRICT"):
                raise
            # The error's text may quote a client, so it goes to the debug level alone.
            name = getattr(function, "__qualname__", "a hook")
            cause = (
                f"{f'its hook for {hook_for}' if hook_for else name} raised {type(error).__name__}"
            )
            cannot_record("other", cause, lasting=bool(hook_for))
            log.debug("The cause:", exc_info=True)
            return None

    return guarded
