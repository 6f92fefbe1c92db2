"""Sends what is left, however the process ends."""

import atexit
import os
import signal
import threading
from functools import wraps
from types import FrameType
from typing import NoReturn

from lextrace.recorder import _steps
from lextrace.recorder._boundary import quietly
from lextrace.recorder._pipeline import Pipeline


def flush_at_exit(pipeline: Pipeline) -> None:
    @quietly
    def finish() -> None:
        _steps.abandon_all()
        pipeline.queue.close()

    def terminated(number: int, _frame: FrameType | None) -> None:
        signal.signal(number, signal.SIG_DFL)
        try:
            # On a thread of its own: the one that was interrupted may hold a lock that we need.
            helper = threading.Thread(target=finish_all, daemon=True)
            helper.start()
            helper.join(10)
        finally:
            signal.raise_signal(number)

    def finish_all() -> None:
        finish()
        quietly(pipeline.flush_app)(2000)

    exit_now = os._exit

    @wraps(exit_now)
    def exit_flushed(status: int) -> NoReturn:
        """How a forked worker of `multiprocessing` ends."""
        try:
            finish()
        finally:
            exit_now(status)

    atexit.register(finish)
    os._exit = exit_flushed
    # An app with a handler of its own ends through `atexit`.
    in_main = threading.current_thread() is threading.main_thread()
    if in_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, terminated)
