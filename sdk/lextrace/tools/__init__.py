"""Refuse a wrong tool call with a message from which the model can mend it."""

from lextrace.tools import corrections, rules
from lextrace.tools._decorator import guarded
from lextrace.tools._errors import RetriesExhaustedError, SchemaError
from lextrace.tools._problems import Problem
from lextrace.tools._validator import ToolInputValidator
from lextrace.tools.corrections import Change, Corrected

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
