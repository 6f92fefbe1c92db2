"""The line that the recorder's own errors never cross."""

import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from lextrace.recorder._gaps import cannot_record, log

__all__ = ["log", "quietly"]

P = ParamSpec("P")
R = TypeVar("R")


def quietly(function: Callable[P, R]) -> Callable[P, R | None]:
    """Make a failure a gap in the record, and return None. With `LEXTRACE_STRICT`, raise it."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if os.environ.get("LEXTRACE_STRICT"):
                raise
            # The error's text may quote a client, so it goes to the debug level alone.
            name = getattr(function, "__qualname__", "a hook")
            cannot_record("other", f"{name} raised {type(error).__name__}", lasting=False)
            log.debug("The cause:", exc_info=True)
            return None

    return guarded
