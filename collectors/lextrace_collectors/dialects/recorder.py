"""The spans of lextrace's own recorder and guards."""

from collections.abc import Sequence

from lextrace_collectors.model import Chunk
from lextrace_collectors.recorded import Recorded
from lextrace_collectors.spans import Span


def fold(spans: Sequence[Span]) -> Sequence[Span]:
    return spans


def read(span: Span) -> tuple[Recorded | None, tuple[Chunk, ...]]:
    return None, ()
