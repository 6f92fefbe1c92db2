"""Rules whose findings are inferred."""

from lextrace_collectors.checks.context import Check
from lextrace_collectors.checks.inferred.call_field_lost import call_field_lost
from lextrace_collectors.checks.inferred.changed_message import changed_message
from lextrace_collectors.checks.inferred.chunk_field_lost import chunk_field_lost
from lextrace_collectors.checks.inferred.missing_parent import missing_parent
from lextrace_collectors.checks.inferred.record_cut import record_cut

CHECKS: tuple[Check, ...] = (
    changed_message,
    missing_parent,
    chunk_field_lost,
    call_field_lost,
    record_cut,
)
