"""The only SQL: evidence, records, the work queue and everything derived from them."""

from typing import Self

from lextrace_collectors.store.database import Database
from lextrace_collectors.store.index.activity import Activity
from lextrace_collectors.store.index.citations import Citations
from lextrace_collectors.store.index.derived import Derived
from lextrace_collectors.store.index.findings import FindingFilter, Findings, Group
from lextrace_collectors.store.index.review_queue import ReviewQueue
from lextrace_collectors.store.index.summary import Summary
from lextrace_collectors.store.index.traces import TraceFilter, Traces
from lextrace_collectors.store.ledger.deliveries import Outbox
from lextrace_collectors.store.ledger.erasure import Erasure
from lextrace_collectors.store.ledger.evidence import EvidenceStore
from lextrace_collectors.store.ledger.holds import Holds
from lextrace_collectors.store.ledger.queue import Queue
from lextrace_collectors.store.ledger.reception import Reception
from lextrace_collectors.store.ledger.records import Record, Records
from lextrace_collectors.store.migrations import upgrade

__all__ = ["FindingFilter", "Group", "Record", "Store", "Summary", "TraceFilter"]


class Store:
    """An SQLite file or a PostgreSQL database, brought up to date on opening. Thread-safe."""

    def __init__(self, location: str) -> None:
        self.db = Database(location)
        upgrade(self.db)
        self.evidence = EvidenceStore(self.db)
        self.records = Records(self.db)
        self.reception = Reception(self.db)
        self.queue = Queue(self.db)
        self.derived = Derived(self.db)
        self.traces = Traces(self.db)
        self.findings = Findings(self.db)
        self.citations = Citations(self.db)
        self.review_queue = ReviewQueue(self.db)
        self.activity = Activity(self.db)
        self.outbox = Outbox(self.db)
        self.holds = Holds(self.db)
        self.erasure = Erasure(self.db)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()
