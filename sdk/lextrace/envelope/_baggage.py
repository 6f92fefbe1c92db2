"""Metadata as members of a W3C `baggage` header.

OpenTelemetry's own propagator drops what does not fit and goes on. Half a context is the fault
that lextrace looks for, so this one refuses instead.
"""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from lextrace.envelope.frozen import thaw
from lextrace.envelope.metadata import Metadata, MetadataError

MAX_BYTES = 8192  # With MAX_MEMBERS, what the W3C obliges every hop to pass on.
MAX_MEMBERS = 64
MAX_MEMBER_BYTES = 4096  # A hop that runs OpenTelemetry drops a longer member.
_JSON = "lextrace"
_TEXT = "lextrace."
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]+")


def is_ours(key: str) -> bool:
    return key == _JSON or key.startswith(_TEXT)


def as_json(metadata: Metadata) -> dict[str, Any]:
    """The fields as plain data, if every one of them would come out of JSON as it went in."""
    if lost := [name for name, value in metadata.items() if not _survives({name: value})]:
        raise MetadataError(dict.fromkeys(lost, "is not JSON data, so it cannot be sent"))
    return metadata._asdict()


def _survives(field: dict[str, Any]) -> bool:
    try:
        sent = json.dumps(thaw(field), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        return False
    return Metadata(json.loads(sent)) == field


def write(metadata: Metadata, others: Mapping[str, object]) -> str:
    """Plain text fields get a member each, for any tool to read; the rest share one, as JSON."""
    members = {key: str(value) for key, value in others.items() if not is_ours(key)}
    structured = {}
    for name, value in as_json(metadata).items():
        # Some hops trim a value after decoding it, or drop an empty one.
        if (
            isinstance(value, str)
            and value
            and value == value.strip()
            and _PLAIN_NAME.fullmatch(name)
        ):
            members[_TEXT + name] = value
        else:
            structured[name] = value
    if structured:
        members[_JSON] = json.dumps(structured, ensure_ascii=False, separators=(",", ":"))
    spelled = {
        key: f"{quote(key, safe='')}={quote(value, safe='')}" for key, value in members.items()
    }
    header = ",".join(spelled.values())
    problems = {
        ", ".join(structured) if key == _JSON else key.removeprefix(_TEXT): (
            f"takes {len(member)} bytes of baggage; one member may take {MAX_MEMBER_BYTES}"
        )
        for key, member in spelled.items()
        if len(member) > MAX_MEMBER_BYTES
    }
    if len(header) > MAX_BYTES or len(members) > MAX_MEMBERS:
        problems["baggage"] = (
            f"has {len(members)} members in {len(header)} bytes; "
            f"the limits are {MAX_MEMBERS} and {MAX_BYTES}"
        )
    if problems:
        raise MetadataError(problems)
    return header


def read(header: str) -> tuple[Metadata, dict[str, str]]:
    """Our fields, and the members that belong to others."""
    if len(header) > 8 * MAX_BYTES:  # Other senders may go beyond what every hop must pass on.
        raise MetadataError({"baggage": f"is longer than {8 * MAX_BYTES} bytes"})
    fields: dict[str, Any] = {}
    others = {}
    for member in header.split(","):
        key, equals, value = (part.strip() for part in member.partition(";")[0].partition("="))
        if is_ours(key):
            for name, item in _read_member(key, value).items():
                if fields.setdefault(name, item) != item:
                    raise MetadataError({name: "comes twice in the baggage, with different values"})
        elif key and equals:
            others[unquote(key)] = unquote(value)
    return Metadata(fields), others


def _read_member(key: str, value: str) -> Mapping[str, Any]:
    try:
        text = unquote(value, errors="strict")
        fields = json.loads(text) if key == _JSON else {key.removeprefix(_TEXT): text}
        return Metadata({**fields})
    except (ValueError, TypeError, RecursionError) as error:
        raise MetadataError({key: f"is damaged in the baggage: {error}"}) from error
