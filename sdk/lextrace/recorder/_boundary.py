"""The line that the recorder's own errors never cross."""

import logging
import os
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

log = logging.getLogger("lextrace.recorder")
_reported: set[str] = set()


def quietly(function: Callable[P, R]) -> Callable[P, R | None]:
    """Log a failure once and return None. With `LEXTRACE_STRICT` set, as in tests, raise it."""

    @wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if os.environ.get("LEXTRACE_STRICT"):
                raise
            if (name := function.__qualname__) not in _reported:
                _reported.add(name)
                # The error's text may quote a client, so it goes to the debug level alone.
                log.warning("lextrace could not record %s (%s)", name, type(error).__name__)
                log.debug("The cause:", exc_info=True)
            return None

    return guarded
