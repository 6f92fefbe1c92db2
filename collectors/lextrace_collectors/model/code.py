"""A place in the source of the app that was traced."""

from msgspec import Struct


class Code(Struct, frozen=True):
    file: str
    function: str | None = None
    line: int | None = None
