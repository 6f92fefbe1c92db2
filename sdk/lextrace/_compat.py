"""What the SDK uses of Python 3.11 and Python 3.10 lacks."""

import sys

__all__ = ["StrEnum", "re"]

if sys.version_info >= (3, 11):
    import re
    from enum import StrEnum
else:
    from enum import Enum

    import regex as re  # For possessive quantifiers and atomic groups.

    class StrEnum(str, Enum):
        __str__ = str.__str__
