"""The base of the enumerations that are stored and printed as their values."""

from enum import Enum


class Code(str, Enum):  # noqa: UP042 - Python 3.10 has no StrEnum.
    def __str__(self) -> str:
        return str(self.value)
