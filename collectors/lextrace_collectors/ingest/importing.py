"""Stores a trace file, for the `import` command and the dashboard's upload."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from lextrace_collectors.ingest import otlp
from lextrace_collectors.ingest.intake import Intake
from lextrace_collectors.ingest.otlp.protocol import Defect, signal_of
from lextrace_collectors.settings.privacy import RedactionSettings
from lextrace_collectors.store import Store

MOST_PROBLEMS = 100
# Short lines share a commit, which costs far more than reading one.
COMMIT_BYTES = 512 * 1024
COMMIT_REQUESTS = 1000
# What differs between two reports of one cause: places, counts and quoted names.
_PARTICULARS = re.compile(r"\d+|'[^']*'|\(line \d+, column|\(column")


@dataclass
class Imported:
    """What a file held. Spans that the store already had are counted too."""

    spans: int = 0
    logs: int = 0
    trace_ids: set[str] = field(default_factory=set)
    logs_without_trace: int = 0
    more_problems: int = 0  # Of causes beyond those listed.
    defects: list[Defect] = field(default_factory=list)  # Each kind of problem once.
    _causes: dict[str, tuple[str, int]] = field(default_factory=dict)

    @property
    def problems(self) -> list[str]:
        """Each cause once, as it was first met."""
        return [
            f"{problem} (and {repeats} more like it)" if repeats else problem
            for problem, repeats in self._causes.values()
        ]

    def report(self, error: otlp.Malformed) -> None:
        if error.defect not in self.defects:
            self.defects.append(error.defect)
        problem = str(error)
        cause = _PARTICULARS.sub("", problem)
        if cause in self._causes or len(self._causes) < MOST_PROBLEMS:
            first, repeats = self._causes.get(cause, (problem, -1))
            self._causes[cause] = first, repeats + 1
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
            self.report(otlp.Malformed(f"{batch.rejected} left out: {batch.reason}", "left_out"))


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
            imported.report(error)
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
