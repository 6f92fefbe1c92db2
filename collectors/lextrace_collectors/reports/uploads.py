"""Remembers which traces an uploaded file held, so that a link can list just those."""

import hashlib
from collections.abc import Collection

from lextrace_collectors.store import Record, Store

KIND = "upload"


def remember(store: Store, trace_ids: Collection[str], actor: str) -> str:
    """Returns the upload's key. The same traces get the same key, and are recorded once."""
    ids = sorted(trace_ids)
    key = hashlib.sha256("".join(ids).encode()).hexdigest()[:16]
    store.records.add(Record("", KIND, {"trace_ids": ids}, actor, f"{KIND}{key}"))
    return key


def trace_ids(store: Store, key: str) -> list[str]:
    found = store.records.shared([f"{KIND}{key}"]) if key.isalnum() else []
    return [trace_id for record in found for trace_id in record.body["trace_ids"]]
