"""The base of the enumerations that are stored and printed as their values."""

from enum import Enum


class Code(str, Enum):
    def __str__(self) -> str:
        return str(self.value)
