"""The index of a statute folder: each law's names and files, and each file's past versions."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.archive import Archive, Entries, Progress, entry, quietly
from lextrace.legal.korea._library.files import spelt, stamp
from lextrace.legal.korea._library.git import Change, Clone
from lextrace.legal.korea._library.history import Version
from lextrace.legal.korea._library.statute_file import has_articles, read_header

log = logging.getLogger(__name__)

SMALL = 500
"""A clone with no more commits and files than this is indexed in memory when it is opened."""

_OPENING = 16_000  # Bytes after the header, within which a law's first article begins.


def statute_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("kr/*/*.md"))


def fingerprint(folder: Path) -> str:
    state = Clone(folder).head(), [(path.parts[-2:], stamp(path)) for path in statute_files(folder)]
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def is_small(folder: Path, head: str) -> bool:
    return Clone(folder).commits(head, SMALL + 1) <= SMALL and len(statute_files(folder)) <= SMALL


def past_versions(index: Archive, path: str) -> list[Version]:
    """In the order committed."""
    return [
        Version(path, blob, date.fromisoformat(promulgated), date.fromisoformat(effective), *more)
        for blob, promulgated, effective, *more, _ in index.get(path, ())
    ]


def index_statutes(
    folder: Path, earlier: Archive | None = None, progress: Progress = quietly
) -> Entries:
    """If the history has only grown since the `earlier` index, only the new commits are read."""
    clone, state = Clone(folder), fingerprint(folder)
    head = clone.head()
    rows: dict[str, list[Any]] = defaultdict(list)
    if head:
        span, since = head, earlier.get("about", {}).get("head") if earlier else None
        if earlier and since and clone.descends(head, since):
            span = f"{since}..{head}"
            rows.update((path, earlier.get(path)) for path in earlier.get("paths"))
        for path, row in _read_history(clone, span, progress):
            rows[path].append(row)
    files: dict[str, list[str]] = defaultdict(list)
    newest = [row[1] for versions in rows.values() for row in versions]
    for file in statute_files(folder):
        path = spelt(file.relative_to(folder).as_posix())
        try:
            header = read_header(file.read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeDecodeError, SourceError) as error:
            log.warning("Cannot read %s: %s", file, error)
            continue
        newest.append(str(header.promulgated or ""))
        for name in {header.name, *(row[-1] for row in rows.get(path, ()))}:
            files[name].append(path)
    about = {
        "fingerprint": state,
        "head": head,
        "laws": len({path for paths in files.values() for path in paths}),
        "versions": sum(map(len, rows.values())),
        "newest": max(newest, default=""),
    }
    yield from (entry("about", about), entry("files", files), entry("paths", list(rows)))
    yield from (entry(path, versions) for path, versions in rows.items())


def _read_history(clone: Clone, span: str, progress: Progress) -> Iterator[tuple[str, list[Any]]]:
    changes: list[Change] = []
    total = clone.commits(span)
    for done, files in enumerate(clone.changes(span), 1):
        changes += (c for c in files if c.path.startswith("kr/") and c.path.endswith(".md"))
        progress("amendments", done, total)
    changes.reverse()
    changes.sort(key=lambda change: change.path)  # Git stores a law's versions as one chain.
    blobs = clone.blobs(change.blob for change in changes)
    for done, (change, data) in enumerate(zip(changes, blobs, strict=True), 1):
        progress("versions", done, len(changes))
        if data and (row := _row(change, data)):
            yield spelt(change.path), row


def _row(change: Change, data: bytes) -> list[Any] | None:
    text = data[: data.find(b"\n---", 8) + _OPENING].decode("utf-8-sig", errors="replace")
    try:
        header = read_header(text)
    except SourceError as error:
        log.warning("Leaving out %s of %s: %s", change.path, change.committed, error)
        return None
    promulgated = header.promulgated or min(change.committed, header.effective or date.max)
    live = not header.repealed and (
        has_articles(text) or has_articles(data.decode(errors="replace"))
    )
    effective = header.effective or promulgated
    return [change.blob, str(promulgated), str(effective), header.number, live, header.name]
