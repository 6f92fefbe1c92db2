"""Rules whose findings are observed."""

from lextrace_collectors.checks.context import Check

CHECKS: tuple[Check, ...] = ()
