"""Reads OTLP/protobuf, keeping the sound spans of a request that holds a broken one."""

from google.protobuf.message import DecodeError

from lextrace_collectors.ingest.otlp.protocol import (
    MAX_VALUE_DEPTH,
    REQUEST_TYPES,
    Malformed,
    Rejections,
    Request,
)
from lextrace_collectors.ingest.otlp.wire import FIRST, SECOND, THIRD, field, fields
from lextrace_collectors.model.span import Signal


def from_protobuf(body: bytes, signal: Signal, rejections: Rejections) -> Request:
    kind = REQUEST_TYPES[signal]
    try:
        return kind.FromString(body)
    except DecodeError as error:
        cause = _cause(error)
    try:
        resources = [
            _with_members(FIRST, resource, _sound_scopes(resource, kind, rejections))
            for resource in fields(body, FIRST)
        ]
        return kind.FromString(b"".join(resources))
    except DecodeError:
        raise Malformed(f"not valid OTLP protobuf: {cause}") from None


def _sound_scopes(resource: bytes, kind: type[Request], rejections: Rejections) -> list[bytes]:
    scopes = []
    for scope in fields(resource, SECOND):
        sound = []
        for record in fields(scope, SECOND):
            member = field(SECOND, record)
            try:
                kind.FromString(field(FIRST, field(SECOND, member)))
            except DecodeError as error:
                rejections.add(f"a record is not valid OTLP protobuf: {_cause(error)}")
            else:
                sound.append(member)
        scopes.append(_with_members(SECOND, scope, sound))
    return scopes


def _with_members(tag: bytes, group: bytes, members: list[bytes]) -> bytes:
    rest = [field(other, content) for other in (FIRST, THIRD) for content in fields(group, other)]
    return field(tag, b"".join(rest + members))


def _cause(error: DecodeError) -> str:
    if "depth" in str(error).lower():
        return f"a value is nested more than {MAX_VALUE_DEPTH} levels deep"
    return str(error).rpartition("': ")[2]
