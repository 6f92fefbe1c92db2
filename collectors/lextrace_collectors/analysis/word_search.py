"""Finds which traces hold given texts, in any attribute, event or log, analysed or not."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from lextrace_collectors.store import Store, parts

BATCH = 200

# What JSON, HTML or Python's `repr` may write in another way, and the line breaks that apps change.
_ESCAPABLE = re.compile(r"""[\x00-\x1f"'\\/<>&+`]""")


def holders(store: Store, texts: Collection[str], among: Iterable[str]) -> dict[str, set[str]]:
    """For each of the traces `among` that holds any of the texts, those that it holds."""
    runs = {text: found for text in texts if (found := _runs(text))}
    plain = {text: [run.encode(errors="replace") for run in runs[text]] for text in runs}
    escaped = {
        text: [_folded(json.dumps(run)[1:-1].encode()) for run in runs[text]] for text in runs
    }
    found = defaultdict(set)
    for batch in parts(among if runs else (), BATCH):
        for segment in store.evidence.each_segment(*batch):
            held = _within(segment.body, plain)
            if b"\\u" in segment.body:
                held |= _within(_folded(segment.body), escaped)
            if held:
                found[segment.trace_id] |= held
    return dict(found)


def _runs(text: str) -> list[str]:
    """The longest first, since it rules out the most."""
    return sorted(filter(None, map(str.strip, _ESCAPABLE.split(text))), key=len, reverse=True)


def _folded(data: bytes) -> bytes:
    """Without backslashes, an escape is the same at every depth of JSON."""
    return data.replace(b"\\", b"").lower()


def _within(body: bytes, runs: dict[str, list[bytes]]) -> set[str]:
    return {text for text, wanted in runs.items() if all(run in body for run in wanted)}
