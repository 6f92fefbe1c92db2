"""Hands ended spans to a background thread, within a fixed budget of memory."""

import os
import time
from _thread import LockType, allocate_lock, start_new_thread
from collections import deque
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from opentelemetry.context import _SUPPRESS_INSTRUMENTATION_KEY, attach, set_value
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor

from lextrace.recorder._boundary import log, quietly
from lextrace.recorder._export import otlp_json
from lextrace.recorder._export.destinations import Refused, Unreachable, destination
from lextrace.recorder._export.spool import Spool
from lextrace.recorder._settings import Settings

MEMORY_BUDGET = 32 * 2**20  # Characters of attributes that may wait to be sent.
_BATCH_SIZE = 2 * 2**20
_SPAN_OVERHEAD = 2048
_LINGER = 0.2
_LONGEST_PAUSE = 5.0


class Outbox(SpanProcessor):
    """Takes no lock on the app's side, so spans may end in a signal handler or a finaliser."""

    def __init__(self, settings: Settings) -> None:
        self.configure(settings)
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def configure(self, settings: Settings) -> None:
        self._destination = destination(settings)
        self._spool = Spool(settings.spool, settings.spool_bytes) if settings.spool else None

    def _reset(self) -> None:
        self._spans: deque[tuple[ReadableSpan, int]] = deque()
        self._size = 0
        self._unsent: tuple[bytes, int] | None = None  # A batch, and how many spans it holds.
        self._flushes: SimpleQueue[LockType] = SimpleQueue()
        self._started = allocate_lock()
        self._retry_at = self._pause = 0.0
        self._cause = ""
        self.dropped = 0
        self._reported = self._reporting = 0  # Drops that batches have told, or are telling, of.

    def on_end(self, span: ReadableSpan) -> None:
        if not (span.context and span.context.trace_flags.sampled):
            return
        size = _size_of(span)
        if self._spans and self._size + size > MEMORY_BUDGET:
            self._drop(1, "spans end faster than they can be sent")
            return
        self._size += size
        self._spans.append((span, size))
        self._start()

    def force_flush(self, timeout_millis: int = 5000) -> bool:
        """True if all that had ended is delivered or spooled."""
        if not (self._started.locked() or self._spool):
            return True
        self._start()
        done = allocate_lock()
        done.acquire()
        self._flushes.put(done)
        return done.acquire(timeout=timeout_millis / 1000) and self._unsent is None

    def shutdown(self) -> None:
        """The app's provider may shut down while the recorder goes on."""
        self.force_flush()

    def close(self) -> None:
        """The last flush. Says how much was lost."""
        self.force_flush(8000)
        lost = self.dropped + len(self._spans) + (self._unsent[1] if self._unsent else 0)
        if lost:
            cause = self._cause or "it did not answer in time"
            log.warning("lextrace lost %d spans for %s: %s", lost, self._destination.name, cause)

    def _start(self) -> None:
        if self._started.acquire(blocking=False):
            try:
                start_new_thread(self._work, ())
            except RuntimeError:  # Python 3.12 starts no thread once it is shutting down.
                self._started.release()
                self._deliver(eager=True)

    def _work(self) -> None:
        attach(set_value(_SUPPRESS_INSTRUMENTATION_KEY, True))
        while True:
            try:
                done = self._flushes.get(timeout=_LINGER)
            except Empty:
                self._deliver(eager=False)
            else:
                self._deliver(eager=True)
                done.release()

    @quietly
    def _deliver(self, eager: bool) -> None:
        reachable = eager or time.monotonic() >= self._retry_at
        for batch, count in self._batches():
            reachable = reachable and self._send(batch, count)
            if not reachable:
                if self._spool is None:
                    return
                if not self._spool.keep(batch):
                    self._drop_batch(count, "the spool is full or cannot be written")
        if reachable and self._spool:
            for path, batch in self._spool.waiting():
                if not self._flushes.empty() or not self._send(batch, batch.count(b'"spanId"')):
                    return
                path.unlink(missing_ok=True)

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
                self._unsent = otlp_json.encode(spans, self._reporting), len(spans)
            yield self._unsent
            self._reported, self._reporting = self._reported + self._reporting, 0
            self._unsent = None

    def _send(self, batch: bytes, count: int) -> bool:
        """False if it should be tried again."""
        try:
            self._destination.send(batch)
        except Refused as error:
            self._drop_batch(count, str(error))
        except Unreachable as error:
            self._cause = str(error)
            self._pause = min(2 * self._pause + _LINGER, _LONGEST_PAUSE)
            self._retry_at = time.monotonic() + self._pause
            return False
        self._pause = self._retry_at = 0.0
        return True

    def _drop_batch(self, count: int, cause: str) -> None:
        self._reporting = 0
        self._drop(count, cause)

    def _drop(self, count: int, cause: str) -> None:
        if not self.dropped:
            log.warning("lextrace is dropping spans for %s: %s", self._destination.name, cause)
        self._cause = cause
        self.dropped += count


def _size_of(span: ReadableSpan) -> int:
    values = (span.attributes or {}).values()
    return _SPAN_OVERHEAD + sum(len(value) for value in values if isinstance(value, str))
