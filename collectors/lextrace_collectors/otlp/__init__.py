"""OTLP and its neighbours: bytes and files to export requests, requests to segments and back."""

from lextrace_collectors.otlp.evidence import read_evidence
from lextrace_collectors.otlp.files import read_file
from lextrace_collectors.otlp.protocol import Malformed, Request, TooLarge
from lextrace_collectors.otlp.segments import Batch, split

__all__ = ["Batch", "Malformed", "Request", "TooLarge", "read_evidence", "read_file", "split"]
