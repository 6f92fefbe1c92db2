"""Replaces personal numbers and addresses with keyed pseudonyms, before anything is stored."""

from lextrace_collectors.ingest.redaction.keys import as_stored, key_file, redactor, stored_forms
from lextrace_collectors.ingest.redaction.requests import redact_request
from lextrace_collectors.ingest.redaction.text import Redactor

__all__ = ["Redactor", "as_stored", "key_file", "redact_request", "redactor", "stored_forms"]
