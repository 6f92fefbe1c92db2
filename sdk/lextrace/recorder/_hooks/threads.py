"""Keeps work handed to a thread in its trace. None of the app's own context is carried."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, wraps
from typing import Any

from lextrace.recorder._boundary import quietly
from lextrace.recorder._steps import LiveStep, current, entered

_current = quietly(current)


def attach() -> None:
    submit: Callable[..., Any] = ThreadPoolExecutor.submit
    start = threading.Thread.start

    @wraps(submit)
    def submit_within(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        step = _current()
        _starting_pool.active = True
        try:
            return submit(
                pool, partial(_within, step, function) if step else function, *args, **kwargs
            )
        finally:
            _starting_pool.active = False

    @wraps(start)
    def start_within(thread: Any) -> None:
        # A pool's thread outlives the step that caused it to start, and serves other steps.
        if not getattr(_starting_pool, "active", False) and (step := _current()):
            vars(thread)["run"] = partial(_run_once, step, thread, thread.run)
        start(thread)

    ThreadPoolExecutor.submit = submit_within  # type: ignore[method-assign]
    threading.Thread.start = start_within  # type: ignore[method-assign,assignment]


_starting_pool = threading.local()


def _within(step: LiveStep, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = entered.set(step)
    try:
        return function(*args, **kwargs)
    finally:
        entered.reset(token)


def _run_once(step: LiveStep, thread: threading.Thread, run: Callable[[], None]) -> None:
    vars(thread).pop("run", None)
    _within(step, run)
