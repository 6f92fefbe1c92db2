"""Follows a job through a queue: a worker serves the request that put the job there.

A queue may also hold a pool of resources, or a worker's replies. Taking one of those must not move
a request's own code into another request. Both come from a request that is older than the taker's,
or are put back by the code that took them. A library's own queues are left alone.
"""

import asyncio
import queue
import sys
from dataclasses import replace
from functools import wraps
from typing import Any
from weakref import finalize

from lextrace.recorder._boundary import quietly
from lextrace.recorder._call_sites import called_by_app, callers
from lextrace.recorder._context import Assignment, serving
from lextrace.recorder._steps import CurrentRequest

# The requests that items came from, by the queue's id and then the item's.
_senders: dict[int, dict[int, list[CurrentRequest]]] = {}


def attach() -> None:
    queue.Queue.put = _putting(queue.Queue.put)  # type: ignore[method-assign]
    queue.Queue.get = _taking(queue.Queue.get)  # type: ignore[method-assign]
    asyncio.Queue.put_nowait = _putting(asyncio.Queue.put_nowait)  # type: ignore[method-assign]
    asyncio.Queue.get_nowait = _taking(asyncio.Queue.get_nowait)  # type: ignore[method-assign]
    get = asyncio.Queue.get

    @wraps(get)
    def get_noted(self: Any) -> Any:
        """No coroutine itself: under `wait_for`, that would run in another task's context."""
        if called_by_app():
            _before_taking(self)
        return get(self)

    asyncio.Queue.get = get_noted  # type: ignore[method-assign]
    _follow_simple_queues()


def _follow_simple_queues() -> None:
    """That class is built in and cannot be patched, so the app gets a subclass in its place."""
    plain: Any = queue.SimpleQueue

    class StandIn(type):
        def __call__(cls, *args: Any, **kwargs: Any) -> Any:
            is_librarys = cls is SimpleQueue and not called_by_app()
            return (plain if is_librarys else super().__call__)(*args, **kwargs)

        def __instancecheck__(cls, instance: object) -> bool:
            return type.__instancecheck__(plain if cls is SimpleQueue else cls, instance)

    class SimpleQueue(plain, metaclass=StandIn):  # type: ignore[misc]
        put, put_nowait = _putting(plain.put), _putting(plain.put_nowait)
        get, get_nowait = _taking(plain.get), _taking(plain.get_nowait)

    queue.SimpleQueue = SimpleQueue  # type: ignore[misc]


def _putting(put: Any) -> Any:
    @wraps(put)
    def put_noted(self: Any, item: Any, *args: Any, **kwargs: Any) -> Any:
        noted = serving.get() is not None and called_by_app() and _note_sender(self, item)
        try:
            return put(self, item, *args, **kwargs)
        except (queue.Full, asyncio.QueueFull):
            if noted:
                _sender(self, item, -1)
            raise

    return put_noted


def _taking(get: Any) -> Any:
    @wraps(get)
    def get_noted(self: Any, *args: Any, **kwargs: Any) -> Any:
        # `asyncio.Queue.get` ends in `get_nowait`, and was noted when it was called.
        if called_by_app() and sys._getframe(1).f_globals.get("__name__") != "asyncio.queues":
            _before_taking(self)
        item = get(self, *args, **kwargs)
        if id(self) in _senders:
            _taken(self, item)
        return item

    return get_noted


@quietly
def _note_sender(jobs: Any, item: Any) -> bool:
    now = serving.get()
    if now is None or now.is_doubtful:
        return False
    if now.request is None or (id(jobs) in now.took_from and not now.is_worker):
        return False
    if id(jobs) not in _senders:
        finalize(jobs, _senders.pop, id(jobs), None)
    _senders.setdefault(id(jobs), {}).setdefault(id(item), []).append(now.request)
    return True


@quietly
def _before_taking(jobs: Any) -> None:
    """Tasks that were made for an earlier job keep the assignment that they have."""
    now = serving.get() or Assignment(None)
    serving.set(replace(now, took_from=now.took_from | {id(jobs)}, waiting_on=id(jobs)))


@quietly
def _taken(jobs: Any, item: Any) -> None:
    sender, now = _sender(jobs, item, 0), serving.get()
    if now is None or now.waiting_on != id(jobs):
        return
    now.waiting_on, own = None, now.request
    is_job = now.job_queue == id(jobs)
    if sender is not None and sender is not own:
        is_job |= now.is_worker or own is None or own.ended or own.started_ns < sender.started_ns
    if is_job:
        now.request, now.is_worker, now.job_queue = sender, True, id(jobs)
        now.has_one_job, now.is_doubtful = not now.unused_jobs, bool(now.unused_jobs)
        now.unused_jobs += 1
        callers.set(())


def _sender(jobs: Any, item: Any, place: int) -> CurrentRequest | None:
    by_item = _senders.get(id(jobs), {})
    if not (senders := by_item.get(id(item))):
        return None
    sender = senders.pop(place)
    if not senders:
        by_item.pop(id(item), None)
    return sender
