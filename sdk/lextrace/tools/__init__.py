"""Refuse a wrong tool call with a message from which the model can mend it."""

from lextrace.tools import corrections, rules
from lextrace.tools.corrections import Change, Corrected
from lextrace.tools.decorator import guarded
from lextrace.tools.errors import RetriesExhaustedError, SchemaError
from lextrace.tools.problems import Problem
from lextrace.tools.validator import ToolInputValidator

__all__ = [
    "Change",
    "Corrected",
    "Problem",
    "RetriesExhaustedError",
    "SchemaError",
    "ToolInputValidator",
    "corrections",
    "guarded",
    "rules",
]
