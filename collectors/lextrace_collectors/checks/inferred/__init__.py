"""Rules whose findings are inferred."""

from lextrace_collectors.checks.context import Check

CHECKS: tuple[Check, ...] = ()
