"""OTLP and its neighbours: bytes and files to export requests, requests to segments and back."""

from lextrace_collectors.ingest.otlp.evidence import read_evidence
from lextrace_collectors.ingest.otlp.files import read_file
from lextrace_collectors.ingest.otlp.protocol import Malformed, Request, TooLarge
from lextrace_collectors.ingest.otlp.segments import Batch, split

__all__ = ["Batch", "Malformed", "Request", "TooLarge", "read_evidence", "read_file", "split"]
