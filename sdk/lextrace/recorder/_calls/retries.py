"""An SDK's own retries belong to the call that the app made, which is one step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from lextrace.recorder._boundary import quietly
from lextrace.recorder._calls.model_calls import ModelCall


@dataclass(slots=True)
class Retries:
    """One pass through an SDK's retry loop."""

    over: bool = False
    failed: ModelCall | None = None  # The call whose last request failed, and may be sent again.
    give_up: Callable[[], None] | None = None  # Ends that call.


retries: ContextVar[Retries | None] = ContextVar("lextrace.retries", default=None)


@contextmanager
def retrying() -> Iterator[None]:
    loop = Retries()
    token = retries.set(loop)
    try:
        yield
    finally:
        retries.reset(token)
        give_up, loop.over, loop.failed, loop.give_up = loop.give_up, True, None, None
        if give_up is not None:
            quietly(give_up)()
