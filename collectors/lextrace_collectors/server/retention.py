"""Erases what has grown too old, in small batches beside ingest."""

import logging
import threading
import time

from lextrace_collectors.analysis.custody import read_all_owners
from lextrace_collectors.analysis.erasing import erase_traces
from lextrace_collectors.errors import StoreUnavailable
from lextrace_collectors.settings.privacy import RetentionSettings
from lextrace_collectors.store import Store
from lextrace_collectors.store.ledger.erasure import BATCH

ACTOR = "retention"
REST_SECONDS = 600.0
BREATH_SECONDS = 0.1  # Between batches, so that collectors get their turn to write.

log = logging.getLogger(__name__)


def expired(store: Store, settings: RetentionSettings, limit: int | None = None) -> list[str]:
    found: list[str] = []
    for days, is_ai in ((settings.keep_days, True), (settings.other_days, False)):
        if days:
            found += store.erasure.expired(_ago(days), is_ai=is_ai, limit=limit)
    return found


def run(store: Store, settings: RetentionSettings, stop: threading.Event) -> None:
    pause = 0.0
    while not stop.wait(pause):
        try:
            if pause != BREATH_SECONDS or store.holds.standing():
                read_all_owners(store)
            done = erase_traces(store, expired(store, settings, BATCH), ACTOR, "age").erased
            if done:
                store.erasure.scrub(thorough=False)
            pause = BREATH_SECONDS if done else REST_SECONDS
        except StoreUnavailable as error:
            log.warning("retention waits: %s", error)
            pause = 10.0


def _ago(days: float) -> int:
    return time.time_ns() - int(days * 86_400e9)
