"""The audit of one answer: what is wrong with it, what was not checked, and who reviewed it."""

from lextrace_collectors.audit.assembly import audit_of
from lextrace_collectors.audit.model import Audit, Cited

__all__ = ["Audit", "Cited", "audit_of"]
