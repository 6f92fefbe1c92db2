"""Takes credentials and the contents of files out of text that is about to be recorded."""

import hashlib
import os
import re
import string
from collections.abc import Iterator

from lextrace.recorder._credentials import (
    Found,
    certainty,
    credentials_in,
    is_credential,
    looks_random,
)

REDACTED = "[credential]"
_SHORTEST_KEY = 12  # Placeholders such as "ollama" or "not-needed" are ordinary words.
_SHORTEST_TAGGED = 8
_MOST_REMEMBERED = 32
_TAG_LETTERS = "bcdfghjklmnpqrst"

_BASE64 = f"{string.ascii_letters}{string.digits}+/_-".encode()
_AS_BASE64 = bytes(ord("a") if byte in _BASE64 else ord(" ") for byte in range(256))
_BASE64_LINE = b"a" * 60
_SHORTEST_FILE = 256
_FILE = re.compile(rb"(?:[\w+/-]{60,}(?:(?:\\+r|\r)?(?:\\+n|\n)(?=[\w+/-]{60}))?)+=*")
_LAST_LINE = re.compile(rb"(?:\\+r|\r)?(?:\\+n|\n)[\w+/]{1,59}=*(?=[\r\n\\\"']|\Z)")
_ESCAPES = re.compile(rb"\\+[rn]?|[\r\n]")  # Without them, text is the same at every depth of JSON.

_Edit = tuple[int, int, bytes]  # Start, end, and what goes there.


class Scrubber:
    """Remembers the last credentials that it met, since errors and replies quote them bare."""

    def __init__(self) -> None:
        self._own_keys: tuple[bytes, ...] = ()
        self._met: tuple[bytes, ...] = ()
        self.lessons = 0  # Grows whenever it learns a credential.
        for name, value in os.environ.items():
            sure, secret = certainty(name), value.encode(errors="replace")
            if looks_random(secret) if sure == "always" else sure and is_credential("key", secret):
                self.learn_key(value)

    def learn_key(self, key: str) -> None:
        """One of the app's own keys."""
        secret = key.encode(errors="replace")
        if len(secret) >= _SHORTEST_KEY and secret not in self._own_keys:
            self._own_keys = (secret, *self._own_keys[: _MOST_REMEMBERED - 1])

    def scrub(self, text: str) -> str:
        try:
            data = text.encode()
        except UnicodeEncodeError:  # One lone surrogate would make an exporter refuse a batch.
            return self.scrub(text.encode(errors="replace").decode())
        if len(data) >= _SHORTEST_TAGGED and (edits := [*self._credentials(data), *_files(data)]):
            return _edited(data, edits).decode(errors="replace")
        return text

    def _credentials(self, data: bytes) -> Iterator[_Edit]:
        found = list(credentials_in(data))
        for secret in (data[each.start : each.end] for each in found if each.certain):
            if looks_random(secret) and secret not in self._met:
                self._met = (secret, *self._met[: _MOST_REMEMBERED - 1])
                self.lessons += 1
        for secret in (*self._own_keys, *self._met):
            at = data.find(secret)
            while at >= 0:
                if not _after_a_backslash(data, at):
                    found.append(Found(at, at + len(secret)))
                at = data.find(secret, at + len(secret))
        for start, end, _, quote in found:
            yield start, end, quote + self._placeholder(data[start:end]).encode() + quote

    def _placeholder(self, secret: bytes) -> str:
        """Two letters show that a credential was changed, and are too few to guess it from."""
        secret = _ESCAPES.sub(b"", secret)
        if len(secret) < _SHORTEST_TAGGED or secret in self._own_keys:
            return REDACTED
        high, low = divmod(hashlib.blake2b(secret, digest_size=1).digest()[0], 16)
        return f"[credential:{_TAG_LETTERS[high]}{_TAG_LETTERS[low]}]"


def _files(data: bytes) -> Iterator[_Edit]:
    """A file in base64 is named by its size and digest, so that a swapped one still shows."""
    if len(data) < _SHORTEST_FILE:
        return
    classes = data.translate(_AS_BASE64)
    at = classes.find(_BASE64_LINE)
    while at >= 0:
        match = _FILE.match(data, at + _after_a_backslash(data, at))
        end = match.end() if match else at + len(_BASE64_LINE)
        if match and len(match[0]) >= _SHORTEST_FILE and _is_base64(match[0]):
            is_wrapped = b"\n" in match[0] or b"\\" in match[0]
            end = last.end() if is_wrapped and (last := _LAST_LINE.match(data, end)) else end
            content = _ESCAPES.sub(b"", data[match.start() : end])
            digest = hashlib.blake2b(content, digest_size=8).hexdigest()
            size = len(content.rstrip(b"=")) * 3 // 4
            yield match.start(), end, f"[file: {size} bytes, {digest}]".encode()
        at = classes.find(_BASE64_LINE, end)


def _is_base64(run: bytes) -> bool:
    """Unlike a rule of dashes, a repeated letter or a list of hashes."""
    return run != run.lower() and run != run.upper()


def _after_a_backslash(data: bytes, at: int) -> bool:
    return data[at - 1 : at] == b"\\" and data[at : at + 1] in b"nrtbfu/"


def _edited(data: bytes, edits: list[_Edit]) -> bytes:
    pieces, done = [], 0
    for start, end, placeholder in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            pieces += [data[done:start], placeholder]
        done = max(done, end)
    return b"".join([*pieces, data[done:]])
