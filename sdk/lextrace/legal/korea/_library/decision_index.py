"""The index of a folder of decisions: which numbers are held, cited and overruled."""

import hashlib
import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.archive import Entries, Progress, entry, quietly
from lextrace.legal.korea._library.court_words import CourtWords
from lextrace.legal.korea._library.decision_file import SUPREME_COURT, read_decision
from lextrace.legal.korea._library.files import spelt, stamp

log = logging.getLogger(__name__)

SMALL = 1000
"""A folder of no more decisions than this is indexed in memory when it is opened."""

_SHARDS = 1024


def decision_files(folder: Path) -> Iterator[str]:
    """Paths within the folder. They are strings, since 120,000 Path objects are slow."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        within = os.path.relpath(parent, folder)
        named = (name for name in sorted(files) if name.endswith(".md") and name != "README.md")
        yield from (name if within == "." else f"{within}/{name}" for name in named)


def is_small(folder: Path) -> bool:
    return next(islice(decision_files(folder), SMALL, None), None) is None


def fingerprint(folder: Path) -> str:
    digest = hashlib.sha256(folder_stamps(folder).encode())
    for path in decision_files(folder):
        digest.update(ascii((spelt(path), stamp(f"{folder}/{path}"))).encode())
    return digest.hexdigest()


def folder_stamps(folder: Path) -> str:
    """Changes when a decision is added or removed, and is far cheaper than the fingerprint."""
    kinds = [path for path in sorted(folder.glob("[!.]*/")) if path.is_dir()]
    courts = [path for kind in kinds for path in sorted(kind.glob("[!.]*/"))]
    return str([stamp(path) for path in (*kinds, *courts)])


def index_decisions(folder: Path, words: CourtWords, progress: Progress = quietly) -> Entries:
    """Reads every decision once, and passes each to `words`."""
    folders = folder_stamps(folder)
    state, paths = fingerprint(folder), list(decision_files(folder))
    shards: dict[str, dict[str, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    count = supreme = 0
    newest, unread = date.min, []
    for done, path in enumerate(paths, 1):
        progress("decisions", done, len(paths))
        try:
            decision = read_decision(folder / path)
        except SourceError as error:
            unread.append(f"{folder / path}: {error}")
            continue
        count, supreme = count + 1, supreme + (decision.court == SUPREME_COURT)
        decided = decision.decided or date.min
        newest = max(newest, decided)
        for number in decision.numbers:
            shards[shard(number)][number].setdefault("held", []).append(path)
        for number in decision.cited():
            shards[shard(number)][number]["cited"] = 1
        for number in set(decision.overruled()).difference(decision.numbers):
            record, by = shards[shard(number)][number], [str(decided), decision.numbers[0]]
            record["overruled"] = min(record.get("overruled", by), by)
        words.add(decision)
    if unread:
        log.warning("Left out %d files that are no decisions, such as %s", len(unread), unread[0])
    about = {
        "fingerprint": state,
        "decisions": count,
        "supreme": supreme,
        "newest": str(newest) if newest > date.min else "",
        "folders": folders,
    }
    yield entry("about", about)
    yield entry("names", {"unheld": words.unheld_laws(), "short": words.abbreviations()})
    yield from (entry(name, records) for name, records in shards.items())


def shard(number: str) -> str:
    """The entry of the index that has this number's record."""
    return f"cases/{zlib.crc32(number.encode()) % _SHARDS}"
