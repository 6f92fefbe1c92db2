"""Rules whose findings are observed."""

from lextrace_collectors.checks.context import Check
from lextrace_collectors.checks.observed.answer_cut import answer_cut
from lextrace_collectors.checks.observed.garbled_fields import garbled_fields
from lextrace_collectors.checks.observed.guarded import guarded
from lextrace_collectors.checks.observed.lost_fields import lost_fields
from lextrace_collectors.checks.observed.mutations import mutated_messages
from lextrace_collectors.checks.observed.tool_calls import faulty_tool_calls

CHECKS: tuple[Check, ...] = (
    answer_cut,
    mutated_messages,
    lost_fields,
    garbled_fields,
    faulty_tool_calls,
    guarded,
)
