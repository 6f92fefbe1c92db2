"""Stores a trace file, for the `import` command and the dashboard's upload."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.ingest.otlp.protocol import signal_of
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Store

MOST_PROBLEMS = 100
# Short lines share a commit, which costs far more than reading one.
COMMIT_BYTES = 512 * 1024
COMMIT_REQUESTS = 1000


@dataclass
class Imported:
    """What a file held. Spans that the store already had are counted too."""

    spans: int = 0
    logs: int = 0
    trace_ids: set[str] = field(default_factory=set)
    logs_without_trace: int = 0
    problems: list[str] = field(default_factory=list)
    more_problems: int = 0  # Beyond those listed.

    def report(self, problem: str) -> None:
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append(problem)
        else:
            self.more_problems += 1

    def count(self, request: otlp.Request, batch: otlp.Batch) -> None:
        if signal_of(request) == "logs":
            self.logs += batch.accepted
            self.logs_without_trace += batch.rejected
            return
        self.spans += batch.accepted
        self.trace_ids.update(segment.trace_id for segment in batch.segments)
        if batch.rejected:
            self.report(f"{batch.rejected} left out: {batch.reason}")


def import_file(
    store: Store,
    stream: IO[bytes],
    progress: Callable[[float], object] | None = None,
    redaction: RedactionSettings | None = None,
) -> Imported:
    """Store all that can be read, as complete traces, and leave them to be analysed.

    `progress` is told the share of the file that is done, unless the stream is a pipe. Bad input
    is listed in the result; only `StoreUnavailable` is raised.
    """
    imported, intake = Imported(), Intake(store, redaction)
    requests = otlp.read_file(stream, imported.report)
    if progress and stream.seekable():
        requests = _with_progress(requests, stream, progress)
    waiting: list[otlp.Batch] = []
    size = 0
    for request in requests:
        try:
            batch = intake.prepare(request)
        except otlp.TooLarge as error:
            imported.report(str(error))
            continue
        imported.count(request, batch)
        waiting.append(batch)
        size += sum(len(segment.body) for segment in batch.segments)
        if size >= COMMIT_BYTES or len(waiting) >= COMMIT_REQUESTS:
            intake.commit(waiting, complete=True)
            waiting, size = [], 0
    intake.commit(waiting, complete=True)
    return imported


def _with_progress(
    requests: Iterable[otlp.Request], stream: IO[bytes], progress: Callable[[float], object]
) -> Iterator[otlp.Request]:
    start = stream.tell()
    size = stream.seek(0, io.SEEK_END) or 1
    stream.seek(start)
    shown = 0.0
    for request in requests:
        yield request
        if (share := stream.tell() / size) - shown >= 0.005 and share < 1:
            progress(shown := share)
    progress(1.0)
