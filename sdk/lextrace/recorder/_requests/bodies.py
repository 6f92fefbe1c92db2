"""The texts in an HTTP body, each with the names that lead to it. Nothing here is recorded."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import HTTP
from itertools import pairwise
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qsl

LARGEST_BODY = 8 * 2**20
_DEEPEST = 12
_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "bot"), "assistant"),
    **dict.fromkeys(("system", "developer", "tool"), "other"),
}
_SPEAKER_KEYS = ("role", "sender", "speaker", "from", "type")
_TEXTUAL = re.compile(r"text/|json|xml|x-www-form-urlencoded")
_EVENT_STREAM = re.compile(r"\s*(?:data|event|id|retry|):")
_DATA_STREAM = re.compile(r'^([\da-z]):(["\[{].*)', re.M)  # The Vercel AI SDK's format.
_END_MARK = re.compile(r"\[(?:DONE|END|EOS|EOF)\]")
_EVENT_NAMES = ("type", "event", "kind", "stage", "phase")
_LINE_END = re.compile(r"\r\n|\r|\n")
_HTML_TAG = re.compile(r"<(?:!doctype|html|head|body|form|input|script|div)\b", re.I)

Speaker = Literal["user", "assistant"]
Path = tuple[str, ...]


class Body:
    """The bytes that have passed, unless they were too many."""

    def __init__(self) -> None:
        self.is_whole = True
        self._bytes = bytearray()

    def add(self, data: bytes) -> None:
        self.is_whole &= len(self._bytes) + len(data) <= LARGEST_BODY
        if self.is_whole:
            self._bytes += data

    def whole(self) -> bytes:
        return bytes(self._bytes)


class Field(NamedTuple):
    """In a stream, a field's path begins with its event's name, and its pieces are joined."""

    path: Path
    text: str
    pieces: int = 0  # The events that it came in.
    last_event: int = 0


def request_fields(query: str, content_type: str, body: bytes) -> list[Field]:
    fields = _form(query)
    if content_type.startswith("multipart/form-data"):
        return fields + _multipart(content_type, body)
    text = as_text(content_type or "text/plain", body) or ""
    if (value := parsed_json(text)) is not None:  # `curl -d` labels JSON as a form.
        return fields + list(leaves(value, "user"))
    if "urlencoded" in content_type:
        return fields + _form(text)
    return [*fields, Field((), text)] if content_type.startswith("text/plain") else fields


def response_fields(content_type: str, encoding: str, body: bytes) -> list[Field]:
    if encoding in ("gzip", "deflate"):
        body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, LARGEST_BODY)
    elif encoding:
        return []
    text = as_text(content_type or "text/plain", body) or ""
    if "event-stream" in content_type or _EVENT_STREAM.match(text):
        return _joined(_server_sent_events(text))
    if (value := parsed_json(text)) is not None:
        return list(leaves(value, "assistant"))
    if _DATA_STREAM.match(text):
        parts = _DATA_STREAM.findall(text)
        return _joined(("text", data) for kind, data in parts if kind == "0")
    lines = text.split("\n")
    if isinstance(parsed_json(lines[0]), dict):
        return _joined(("", line) for line in lines if parsed_json(line))
    # Flask calls every string HTML. A real page holds more than the answer, such as form tokens.
    is_page = "xml" in content_type or ("html" in content_type and _HTML_TAG.search(text))
    return [] if is_page or "json" in content_type else [Field((), text)]


def as_text(content_type: str, body: bytes) -> str | None:
    """None for a body that is no text."""
    if not _TEXTUAL.search(content_type):
        return None
    header = Message()
    header["content-type"] = content_type
    try:
        return body.decode(header.get_content_charset("utf-8"), "replace").removeprefix("\ufeff")
    except LookupError:
        return None


def parsed_json(text: str) -> Any:
    """An object, a list or a string. None for anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list | str) else None


def leaves(value: Any, speaker: Speaker | None = None, path: Path = ()) -> Iterator[Field]:
    """Each string in a value. Of a list of messages, only `speaker`'s last one is read."""
    if isinstance(value, str):
        yield Field(path, value)
    elif len(path) > _DEEPEST:
        return
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, speaker, (*path, str(key)))
    elif isinstance(value, list | tuple):
        if speaker and any(map(_speaker_of, value)):
            if speaker == "user" and _is_reply(value[-1]):  # That question has been answered.
                path = ("history", *path)
            value = [item for item in value if _speaker_of(item) == speaker][-1:]
        for item in value:
            # A list in a list has no key, but must count towards the depth.
            yield from leaves(item, speaker, (*path, "") if isinstance(item, list) else path)


def _speaker_of(item: Any) -> str | None:
    if not isinstance(item, dict):
        return None
    if isinstance(is_user := item.get("isUser", item.get("is_user")), bool):
        return "user" if is_user else "assistant"
    return _SPEAKERS.get(str(next(filter(None, map(item.get, _SPEAKER_KEYS)), "")).lower())


def _is_reply(item: Any) -> bool:
    """Unlike the empty turn that a chat page adds for the answer to come."""
    return _speaker_of(item) == "assistant" and any(map(item.get, ("content", "text", "parts")))


def _form(text: str) -> list[Field]:
    return [Field((name,), value) for name, value in parse_qsl(text)]


def _multipart(content_type: str, body: bytes) -> list[Field]:
    head = f"content-type: {content_type}\r\n\r\n".encode("latin-1")
    return [
        Field((str(part.get_param("name", "", "content-disposition")),), text)
        for part in BytesParser(policy=HTTP).parsebytes(head + body).iter_parts()
        if part.get_filename() is None
        and isinstance(data := part.get_payload(decode=True), bytes)
        and (text := as_text(part.get("content-type", "text/plain"), data))
    ]


def _server_sent_events(text: str) -> Iterator[tuple[str, str]]:
    name, data = "", list[str]()
    for line in (*_LINE_END.split(text), ""):
        key, _, value = line.partition(":")
        if key == "event":
            name = value.strip()
        elif key == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if data and not _END_MARK.fullmatch(data[0]):
                yield name, "\n".join(data)
            name, data = "", []


def _joined(events: Iterator[tuple[str, str]]) -> list[Field]:
    pieces: dict[Path, list[str]] = defaultdict(list)
    last_event: dict[Path, int] = {}
    parsed = [(name, data, parsed_json(data)) for name, data in events]
    # Among pieces of bare text, quotation marks are part of the text.
    bare = {name for name, data, value in parsed if data and not isinstance(value, dict | str)}
    for number, (name, data, value) in enumerate(parsed):
        if isinstance(value, dict):
            name = str(next(filter(None, map(value.get, _EVENT_NAMES)), name))
        elif name in bare or value is None:
            value = data
        for field in leaves(value, "assistant", (name,) if name else ()):
            pieces[field.path].append(field.text)
            last_event[field.path] = number
    return [Field(path, _whole(each), len(each), last_event[path]) for path, each in pieces.items()]


def _whole(pieces: list[str]) -> str:
    """Some services send the text so far in every event, and some all of it in the last."""
    repeats = all(later.startswith(earlier) for earlier, later in pairwise(pieces))
    repeats = repeats or pieces[-1].startswith("".join(pieces[:-1]))
    return pieces[-1] if repeats else "".join(pieces)
