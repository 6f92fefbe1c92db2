"""Amazon's event streams: binary frames, each with headers and a JSON payload."""

import json
import struct
from base64 import b64decode
from collections.abc import Iterator

from lextrace._providers.parts import Json

CONTENT_TYPE = "vnd.amazon.eventstream"

_PRELUDE = struct.Struct(">III")  # The frame's length, its headers' length and a checksum.
_CHECKSUM = 4
_STRING = 7  # The type of every header that Bedrock sends.


def take_frames(buffer: bytearray) -> Iterator[bytes]:
    """Remove each whole frame from the start of `buffer`."""
    while len(buffer) >= _PRELUDE.size:
        size = max(_PRELUDE.unpack_from(buffer)[0], _PRELUDE.size)
        if len(buffer) < size:
            return
        frame = bytes(buffer[:size])
        del buffer[:size]
        yield frame


def read_frame(frame: bytes) -> Json:
    """The event as boto3 gives it, or the model's own event where the frame only wraps one."""
    payload_at = _PRELUDE.size + _PRELUDE.unpack_from(frame)[1]
    headers = dict(_headers(frame[_PRELUDE.size : payload_at]))
    payload = json.loads(frame[payload_at:-_CHECKSUM] or "{}")
    kind = headers.get(":event-type")
    if kind is None:
        return {"error": payload or {"message": headers.get(":error-message")}}
    event: Json = json.loads(b64decode(payload["bytes"])) if kind == "chunk" else {kind: payload}
    return event


def _headers(data: bytes) -> Iterator[tuple[str, str]]:
    at = 0
    while at < len(data):
        type_at = at + 1 + data[at]
        if data[type_at] != _STRING:
            raise ValueError("a frame's header is not a string")
        end = type_at + 3 + int.from_bytes(data[type_at + 1 : type_at + 3], "big")
        yield data[at + 1 : type_at].decode(), data[type_at + 3 : end].decode()
        at = end
