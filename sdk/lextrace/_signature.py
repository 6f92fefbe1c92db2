"""A function's signature, whatever its annotations name."""

import inspect
import sys
from collections.abc import Callable
from typing import Any


def read_signature(function: Callable[..., Any]) -> inspect.Signature:
    """From Python 3.14, reading it evaluates annotations that may be for the type checker alone."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    else:  # noqa: RET505 (mypy understands a test of the version only with both branches)
        return inspect.signature(function)
