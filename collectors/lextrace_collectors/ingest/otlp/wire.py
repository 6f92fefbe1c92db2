"""The one piece of protobuf's wire format that we handle ourselves: length-delimited fields."""

from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

# The tags that traces and logs both use for a group's description, members and schema URL.
FIRST, SECOND, THIRD = b"\x0a", b"\x12", b"\x1a"


def header(tag: bytes, length: int) -> bytes:
    """The bytes that precede a field of that length."""
    if length < 0x80:
        return b"%b%c" % (tag, length)
    if length < 0x4000:
        return b"%b%c%c" % (tag, length & 0x7F | 0x80, length >> 7)
    return header(b"%b%c" % (tag, length & 0x7F | 0x80), length >> 7)


def field(tag: bytes, content: bytes) -> bytes:
    return header(tag, len(content)) + content


def fields(message: bytes, tag: bytes) -> list[bytes]:
    """The contents of a message's fields with that tag, unparsed."""
    unknown: Any = UnknownFieldSet(Empty.FromString(message))
    return [found.data for found in unknown if found.field_number << 3 | found.wire_type == tag[0]]
