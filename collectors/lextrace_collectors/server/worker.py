"""The process that works in the background, so that ingest never waits for it."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass

import msgspec

from lextrace_collectors.settings.server import ServerSettings
from lextrace_collectors.settings.store import AnalysisSettings, StoreSettings
from lextrace_collectors.store import Store

# In the environment, because `ps` would show the password of a database URL among arguments.
HANDOVER = "_LEXTRACE_WORKER"
LOG_FORMAT = "%(asctime)s lextrace: %(message)s"


@dataclass(frozen=True)
class Settings:
    store: StoreSettings
    analysis: AnalysisSettings
    server: ServerSettings


def _analyse(store: Store, settings: Settings, stop: threading.Event) -> None:
    from lextrace_collectors.analysis import Analyst  # The collector's process never loads it.

    Analyst(store, settings.analysis).run(stop)


# Each runs in a thread until `stop` is set. If one raises, the process is started again.
JOBS: tuple[Callable[[Store, Settings, threading.Event], None], ...] = (_analyse,)


def command(settings: Settings) -> tuple[list[str], dict[str, str]]:
    handover = msgspec.json.encode(settings, enc_hook=str).decode()
    return [sys.executable, "-P", "-m", __name__], {**os.environ, HANDOVER: handover}


def _work(settings: Settings) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with Store(settings.store.location) as store, ThreadPoolExecutor(len(JOBS)) as threads:
        jobs = [threads.submit(job, store, settings, stop) for job in JOBS]
        wait(jobs, return_when=FIRST_EXCEPTION)
        stop.set()
        for job in jobs:
            job.result()


if __name__ == "__main__":
    logging.basicConfig(format=LOG_FORMAT)
    _work(
        msgspec.json.decode(
            os.environ[HANDOVER], type=Settings, dec_hook=lambda kind, value: kind(value)
        )
    )
