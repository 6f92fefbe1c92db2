"""What lextrace's own recorder and guards saw of a step."""

from msgspec import Struct


class Recorded(Struct, frozen=True):
    watched: bool = False  # The recorder compared this step's messages before and after.
