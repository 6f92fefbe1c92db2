"""Builds the indexes that large folders need, and leaves alone those that are up to date."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lextrace.legal._sources import SourceError
from lextrace.legal.korea._common_laws import COMMON_LAWS
from lextrace.legal.korea._library import decision_index, statute_index
from lextrace.legal.korea._library.archive import (
    Archive,
    Progress,
    archive_path,
    entry,
    quietly,
    save,
)
from lextrace.legal.korea._library.court_words import CourtWords
from lextrace.legal.korea._library.profiles import Profile
from lextrace.legal.korea._library.statutes import Statutes, require_statutes

log = logging.getLogger(__name__)


def index_library(
    statutes: Path | None,
    precedents: Path | None,
    indexes: Path,
    progress: Progress = quietly,
    *,
    rebuild: bool = False,
) -> bool:
    """Write the folders' indexes into `indexes`. False if nothing had changed."""
    if statutes:
        require_statutes(statutes)
    if precedents and not precedents.is_dir():
        raise SourceError(f"{precedents} is not a folder of decisions")
    builder = _Builder(indexes, progress, rebuild)
    try:
        if statutes:
            builder.statutes(statutes)
        if precedents:
            builder.precedents(precedents, Statutes(statutes, indexes) if statutes else None)
    except OSError as error:
        raise SourceError(f"cannot write the index in {indexes}: {error}") from error
    return builder.built


class _Builder:
    def __init__(self, indexes: Path, progress: Progress, rebuild: bool) -> None:
        self._indexes, self._progress, self._rebuild = indexes, progress, rebuild
        self.built = False

    def statutes(self, folder: Path) -> None:
        path = archive_path(self._indexes, "statutes", folder)
        if self._is_stale(path, statute_index.fingerprint(folder)):
            earlier = None if self._rebuild else Archive.open(path)
            save(path, statute_index.index_statutes(folder, earlier, self._progress))

    def precedents(self, folder: Path, statutes: Statutes | None) -> None:
        """Courts' words are kept, so that an amendment does not make us read every decision."""
        cases, said, subjects = (
            archive_path(self._indexes, kind, folder) for kind in ("decisions", "words", "subjects")
        )
        state = decision_index.fingerprint(folder)
        named = f"{state} {statutes and statutes.folder.resolve()}"
        if self._is_stale(cases, state) or (statutes and self._is_stale(said, named)):
            words = CourtWords(statutes.names if statutes else COMMON_LAWS)
            save(cases, decision_index.index_decisions(folder, words, self._progress))
            about = entry("about", {"fingerprint": named, "laws": words.laws()})
            save(said, chain([about], words.entries()))
            del words
        if statutes:
            both = f"{named} {statutes.index.get('about')['fingerprint']}"
            if self._is_stale(subjects, both) and (kept := Archive.open(said)):
                save(subjects, self._profiles(statutes, kept, both))

    def _profiles(
        self, statutes: Statutes, words: Archive, state: str
    ) -> Iterator[tuple[str, bytes]]:
        yield entry("about", {"fingerprint": state})
        laws = words.get("about")["laws"]
        for done, key in enumerate(laws, 1):
            self._progress("subjects", done, len(laws))
            try:
                history = statutes.history(key)
                if history and history.versions[-1].live:
                    yield key, Profile.of(history.read(history.versions[-1]), words).to_bytes()
            except SourceError as error:
                log.warning("Leaving out the subjects of %s: %s", key, error)

    def _is_stale(self, path: Path, state: str) -> bool:
        saved = None if self._rebuild else Archive.open(path)
        stale = saved is None or saved.get("about")["fingerprint"] != state
        self.built |= stale
        return stale
