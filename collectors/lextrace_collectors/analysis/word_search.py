"""Finds which traces hold given texts, in any attribute, event or log, analysed or not."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from lextrace_collectors.store import Store, parts

BATCH = 200
LARGEST_SPLIT = 4_000_000  # A list of words takes several times the memory of their text.

# What JSON, HTML or Python's `repr` may write in another way, and the line breaks that apps change.
_ESCAPABLE = re.compile(r"""[\x00-\x1f"'\\/<>&+`]""")


def holders(store: Store, texts: Collection[str], among: Iterable[str]) -> dict[str, set[str]]:
    """For each of the traces `among` that holds any of the texts, those that it holds."""
    plain = _Needles(texts, lambda run: run.encode(errors="replace"))
    escaped = _Needles(texts, lambda run: _folded(json.dumps(run)[1:-1].encode()))
    found: dict[str, set[str]] = defaultdict(set)
    for batch in parts(among if texts else (), BATCH):
        for segment in store.evidence.each_segment(*batch):
            held = plain.within(segment.body)
            if b"\\u" in segment.body:
                held |= escaped.within(_folded(segment.body))
            if held:
                found[segment.trace_id] |= held
    return dict(found)


class _Needles:
    """Each text is filed under one of its words, so that many cost little more than one."""

    def __init__(self, texts: Iterable[str], written: Callable[[str], bytes]) -> None:
        self._runs = {text: runs for text in texts if (runs := list(map(written, _runs(text))))}
        self._by_word: dict[bytes, list[str]] = defaultdict(list)
        for text, runs in self._runs.items():
            inner = (word for run in runs for word in run.split(b" ")[1:-1])
            self._by_word[max(inner, key=len, default=b"")].append(text)

    def within(self, body: bytes) -> set[str]:
        words: Iterable[bytes] = self._by_word
        if len(body) < LARGEST_SPLIT:
            words = self._by_word.keys() & {b"", *body.split(b" ")}
        likely = (text for word in words for text in self._by_word[word])
        return {text for text in likely if all(run in body for run in self._runs[text])}


def _runs(text: str) -> list[str]:
    """The longest first, since it rules out the most."""
    return sorted(filter(None, map(str.strip, _ESCAPABLE.split(text))), key=len, reverse=True)


def _folded(data: bytes) -> bytes:
    """Without backslashes, an escape is the same at every depth of JSON."""
    return data.replace(b"\\", b"").lower()
