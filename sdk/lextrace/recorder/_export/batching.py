"""Hands ended spans to a background thread, within a fixed budget of memory."""

import os
import sys
import time
from _thread import LockType, allocate_lock, start_new_thread
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Literal

from opentelemetry import context
from opentelemetry.sdk.trace import ReadableSpan

from lextrace.recorder._boundary import log, quietly
from lextrace.recorder._export import otlp_json
from lextrace.recorder._export.destinations import destination
from lextrace.recorder._export.failures import Misconfigured, PartlyRejected, Refused, Unreachable
from lextrace.recorder._export.spool import Spool
from lextrace.recorder._gaps import cannot_record, say_once
from lextrace.recorder._installation import TESTED_OPENTELEMETRY, pip_install
from lextrace.recorder._privacy import Privacy
from lextrace.recorder._settings import Settings

MEMORY_BUDGET = 32 * 2**20  # Bytes of spans that may wait to be sent.
_BATCH_SIZE = 2 * 2**20
_SPAN_OVERHEAD, _EVENT_OVERHEAD = 2048, 512
_LINGER = 0.2
_LONGEST_PAUSE = 5.0
_LONGEST_RETRY_AFTER = 300.0


class SpanQueue:
    """Takes no lock on the app's side, so spans may end in a signal handler or a finaliser."""

    def __init__(self, settings: Settings, privacy: Privacy) -> None:
        self._privacy = privacy
        self.configure(settings)
        self._reset()
        self._suppress_key = getattr(context, "_SUPPRESS_INSTRUMENTATION_KEY", None)
        if self._suppress_key is None:
            cannot_record(
                "own_requests",
                "this OpenTelemetry gives no way to keep the recorder's own requests out of traces",
                pip_install(TESTED_OPENTELEMETRY),
            )
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def configure(self, settings: Settings) -> None:
        self._destination = destination(settings)
        self._spool = Spool(settings.spool, settings.spool_bytes) if settings.spool else None

    def _reset(self) -> None:
        self._spans: deque[tuple[ReadableSpan, int]] = deque()
        self._size = 0
        self._unsent: tuple[bytes, int] | None = None  # A batch, and how many spans it holds.
        self._passed_over: set[Path] = set()  # Spooled batches that this collector refuses.
        self._flushes: SimpleQueue[tuple[LockType, float]] = SimpleQueue()
        self._started = allocate_lock()
        self._retry_at = self._pause = 0.0
        self._asked_to_wait = False  # Then not even a flush sends before `_retry_at`.
        self._cause = self._cause_told = ""
        self.dropped = self._dropped_by_last_flush = 0
        self._reported = self._reporting = 0  # Drops that batches have told, or are telling, of.

    def add(self, span: ReadableSpan) -> None:
        if not (span.context and span.context.trace_flags.sampled):
            return
        size = _size_of(span)
        if self._spans and self._size + size > MEMORY_BUDGET:
            self._drop(1, "spans end faster than they can be sent")
            return
        self._size += size
        self._spans.append((span, size))
        self._start()

    def flush(self, timeout: float) -> bool:
        """True if all that has ended since the last flush is delivered or spooled."""
        waited = self.wait(timeout)
        lost, self._dropped_by_last_flush = self.dropped > self._dropped_by_last_flush, self.dropped
        return waited and not lost

    def wait(self, timeout: float) -> bool:
        """Send now. True if nothing is left in memory."""
        if not (self._started.locked() or self._spool):
            return True
        self._start()
        done = allocate_lock()
        done.acquire()
        self._flushes.put((done, time.monotonic() + timeout))
        return done.acquire(timeout=timeout) and self._unsent is None

    def close(self) -> None:
        """The last flush. Says how much was lost."""
        self.wait(8)
        lost = self.dropped + len(self._spans) + (self._unsent[1] if self._unsent else 0)
        if lost:
            cause = self._cause or "it did not answer in time"
            why = "" if cause == self._cause_told else f": {cause}"
            log.warning("lextrace lost %d spans for %s%s", lost, self._destination.name, why)

    def _start(self) -> None:
        if self._started.acquire(blocking=False):
            try:
                start_new_thread(self._work, ())
            except RuntimeError:  # Python 3.12 starts no thread once it is shutting down.
                self._started.release()
                self._deliver(eager=True)

    def _work(self) -> None:
        if self._suppress_key is not None:
            context.attach(context.set_value(self._suppress_key, True))
        while True:
            try:
                done, deadline = self._flushes.get(timeout=_LINGER)
            except Empty:
                self._deliver(eager=False)
                continue
            self._deliver(eager=True)
            while self._unsent and self._asked_to_wait and self._retry_at < deadline:
                time.sleep(max(self._retry_at - time.monotonic(), _LINGER))
                self._deliver(eager=True)
                if time.monotonic() >= deadline:
                    break
            done.release()

    @quietly
    def _deliver(self, eager: bool) -> None:
        reachable = time.monotonic() >= self._retry_at or (eager and not self._asked_to_wait)
        for batch, count in self._batches():
            outcome = self._send(batch) if reachable else "later"
            if outcome == "refused":
                self._drop_batch(count, self._cause)
            elif outcome == "later":
                reachable = False
                if self._spool is None:
                    return
                if not self._spool.keep(batch):
                    self._drop_batch(count, "the spool is full or cannot be written")
        if reachable and self._spool:
            self._empty(self._spool)

    def _empty(self, spool: Spool) -> None:
        """A batch leaves the spool only once a collector has taken it."""
        for path, batch in spool.waiting(but=self._passed_over):
            if not self._flushes.empty() or (outcome := self._send(batch)) == "later":
                return
            if outcome == "taken":
                path.unlink(missing_ok=True)
            else:
                self._passed_over.add(path)
                say_once(f"lextrace leaves a refused batch in {path.parent}: {self._cause}")

    def _batches(self) -> Iterator[tuple[bytes, int]]:
        """A batch is let go only when the next is asked for."""
        while self._unsent or self._spans:
            if self._unsent is None:
                spans, total = [], 0
                while self._spans and total < _BATCH_SIZE:
                    span, size = self._spans.popleft()
                    spans.append(span)
                    total += size
                # Threads may race on the running total; an empty queue sets it right.
                self._size = self._size - total if self._spans else 0
                self._reporting = self.dropped - self._reported
                self._unsent = otlp_json.encode(spans, self._privacy, self._reporting), len(spans)
            yield self._unsent
            self._reported, self._reporting = self._reported + self._reporting, 0
            self._unsent = None

    def _send(self, batch: bytes) -> Literal["taken", "refused", "later"]:
        try:
            self._destination.send(batch)
        except PartlyRejected as error:
            self._drop(error.count, str(error))
        except Unreachable as error:
            self._back_off(str(error), error.retry_after)
            return "later"
        except Refused as error:
            self._cause = str(error)
            if self._spool is None or not isinstance(error, Misconfigured):
                return "refused"
            say_once(f"lextrace is spooling spans for {self._destination.name}: {error}")
            self._back_off(str(error), None)
            return "later"
        self._pause = self._retry_at = 0.0
        self._asked_to_wait = False
        return "taken"

    def _back_off(self, cause: str, retry_after: float | None) -> None:
        self._cause, self._asked_to_wait = cause, retry_after is not None
        self._pause = min(2 * self._pause + _LINGER, _LONGEST_PAUSE)
        pause = self._pause if retry_after is None else min(retry_after, _LONGEST_RETRY_AFTER)
        self._retry_at = time.monotonic() + pause

    def _drop_batch(self, count: int, cause: str) -> None:
        self._reporting = 0
        self._drop(count, cause)

    def _drop(self, count: int, cause: str) -> None:
        if not self.dropped:
            log.warning("lextrace is dropping spans for %s: %s", self._destination.name, cause)
            self._cause_told = cause
        self._cause = cause
        self.dropped += count


def _size_of(span: ReadableSpan) -> int:
    parts = [(event.name, event.attributes) for event in span.events]
    parts += [("", link.attributes) for link in span.links]
    attributes: Any = span.attributes  # Its `copy` is far quicker than reading it key by key.
    own = _bytes_in((span.name, span.status.description, *attributes.copy().values()))
    return _SPAN_OVERHEAD + own + sum(_EVENT_OVERHEAD + _bytes_in(part) for part in parts)


def _bytes_in(value: object) -> int:
    if isinstance(value, (str, bytes)):
        return sys.getsizeof(value)
    if isinstance(value, (tuple, list)):
        return sum(map(_bytes_in, value))
    return sum(map(_bytes_in, value.values())) if isinstance(value, Mapping) else 32
