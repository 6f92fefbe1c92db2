"""Finds personal values however they are escaped, and leaves the text around them as it was."""

import hmac
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from urllib.parse import unquote

from lextrace_collectors.ingest.redaction.patterns import Found, personal
from lextrace_collectors.model.pseudonyms import PSEUDONYM, as_number, as_tag

# JSON within JSON has more backslashes at each level.
_DISGUISED = re.compile(
    r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|([nrt\"/]))|%40|%20|[\uff01-\uff5e\u2010-\u2015\u2212\u3161\u318d\xa0\u3000]"
)
_DASHES = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u3161\u318d", "-")
)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_BEFORE_JSON_NUMBER = re.compile(r'(?:"\s?:|\[|\d,)\s*$')
_AFTER_JSON_NUMBER = re.compile(r"\s*[,\]}]")

Edit = tuple[int, int, str]  # Start, end, and what goes there.


class Redactor:
    """One value always gets the same pseudonym, and any other value another."""

    def __init__(self, key: bytes, patterns: Sequence[str] = ()) -> None:
        self._key = key
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def text(self, text: str) -> str:
        return self.fragments([text])[0]

    def fragments(self, fragments: Sequence[str]) -> list[str]:
        """The pieces of one text. A pseudonym goes whole into the piece where its value began."""
        text = "".join(fragments)
        edits = list(self._edits(text))[::-1]
        if not edits:
            return list(fragments)
        redacted, at = [], 0
        for end in accumulate(map(len, fragments)):
            kept = []
            while edits and edits[-1][0] < end:
                start, stop, pseudonym = edits.pop()
                kept += [text[at:start], pseudonym]
                at = stop
            redacted.append("".join([*kept, text[at:end]]))
            at = max(at, end)
        return redacted

    def _edits(self, text: str) -> Iterator[Edit]:
        view, done = _View(text), 0
        plain = view.plain
        for start, end, kind in sorted(self._found(plain), key=lambda f: (f[0], -f[1])):
            if start < done:
                continue
            done, value = end, plain[start:end]
            digest = hmac.digest(self._key, value.encode(errors="replace"), "sha256")
            bare = value.isdigit() and value[0] != "0" and _is_json_number(plain, start, end)
            pseudonym = as_number(digest) if bare else as_tag(kind, digest)
            yield view.source(start), view.source(end), pseudonym

    def _found(self, plain: str) -> Iterator[Found]:
        yield from personal(plain)
        if self._patterns:  # What is redacted already stays as it is.
            rest = PSEUDONYM.sub(lambda match: "\0" * len(match[0]), plain)
            matches = (match for pattern in self._patterns for match in pattern.finditer(rest))
            yield from ((*m.span(), "private") for m in matches if m[0] and "\0" not in m[0])


def _is_json_number(text: str, start: int, end: int) -> bool:
    """A tag in the place of a number would break the JSON, and so raise a false alarm."""
    before = _BEFORE_JSON_NUMBER.search(text, max(start - 40, 0), start)
    return bool(before and _AFTER_JSON_NUMBER.match(text, end))


class _View:
    """The text as a reader would see it, and the way back to places in the original."""

    def __init__(self, text: str) -> None:
        self._places, self._shifts = [0], [0]
        self.plain = _DISGUISED.sub(self._undo, text)

    def source(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def _undo(self, match: re.Match[str]) -> str:
        if len(match[0]) > 1:
            self._shifts.append(self._shifts[-1] + len(match[0]) - 1)
            self._places.append(match.end() - self._shifts[-1])
        if match[2]:
            return _CONTROLS.get(match[2], match[2])
        shown = chr(int(match[1], 16)) if match[1] else unquote(match[0])
        if "가" <= shown <= "힣":
            return shown
        return unicodedata.normalize("NFKC", shown.translate(_DASHES))[0]
