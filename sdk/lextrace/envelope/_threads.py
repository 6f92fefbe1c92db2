"""Carrying the context to other threads. Asyncio tasks inherit it by themselves."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import wraps
from inspect import iscoroutinefunction
from typing import Any, ParamSpec, TypeVar, cast

from opentelemetry import context

from lextrace.envelope.metadata import attached, current_metadata

_P = ParamSpec("_P")
_R = TypeVar("_R")


def carry(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """`function`, bound to the metadata and span that are current now, wherever it is called."""
    if iscoroutinefunction(function):
        metadata, parent = current_metadata(), context.get_current()

        @wraps(function)
        async def awaited(*args: _P.args, **kwargs: _P.kwargs) -> Any:
            with attached(metadata, parent):
                return await function(*args, **kwargs)

        return cast(Callable[_P, _R], awaited)

    variables = copy_context()

    @wraps(function)
    def called(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        # One context cannot be entered by two threads at once.
        return variables.copy().run(function, *args, **kwargs)

    return called


class CarryingExecutor(ThreadPoolExecutor):
    """A thread pool whose every job runs in the context of the code that submitted it."""

    def submit(self, fn: Callable[_P, _R], /, *args: _P.args, **kwargs: _P.kwargs) -> Future[_R]:
        return super().submit(carry(fn), *args, **kwargs)
