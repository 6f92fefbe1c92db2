"""A folder of decisions in the precedent-kr layout, as it was when it was last looked at."""

import logging
import os
from datetime import date
from pathlib import Path
from typing import NamedTuple

from lextrace.legal._names import LawNames
from lextrace.legal._sources import Decision, Overruling, Reason, SourceError
from lextrace.legal.korea._library import decision_index
from lextrace.legal.korea._library.archive import Archive, archive_path
from lextrace.legal.korea._library.court_words import CourtWords
from lextrace.legal.korea._library.decision_file import read_decision, usual_number
from lextrace.legal.korea._library.files import spelt, stamp
from lextrace.legal.korea._library.front_matter import read_date
from lextrace.legal.korea._library.profiles import Profiles

log = logging.getLogger(__name__)

_NEARLY_ALL = 20_000  # Supreme Court decisions. With fewer, a missing number says little.


class CaseRecord(NamedTuple):
    """All that the folder knows of one case number."""

    held: list[Decision]
    """Lower courts reuse each other's numbers, and one case may have several decisions."""
    cited: bool
    overruling: Overruling | None
    nearly_all: bool
    """The folder has most of what the Supreme Court has published."""
    newest: date | None
    """The day of its latest decision."""


def state_of(folder: Path, indexes: Path | None) -> tuple[object, ...]:
    """Changes when decisions are added, removed or indexed."""
    kinds = ("decisions", "subjects")
    saved = [stamp(archive_path(indexes, kind, folder)) for kind in kinds] if indexes else []
    return stamp(folder), decision_index.folder_stamps(folder), saved


class Precedents:
    def __init__(self, folder: Path, indexes: Path | None, names: LawNames) -> None:
        if not folder.is_dir():
            raise SourceError(f"{folder} is not a folder of decisions")
        self._folder = folder
        if decision_index.is_small(folder):
            words = CourtWords(names)
            self._index = Archive.in_memory(decision_index.index_decisions(folder, words))
            self.profiles = Profiles(words=Archive.in_memory(words.entries()))
        else:
            self._index = Archive.saved(indexes, "decisions", folder) or Archive.in_memory()
            self.profiles = Profiles(Archive.saved(indexes, "subjects", folder))
        about = self._index.get("about", {})
        self.count: int = about.get("decisions", 0)
        self.newest = read_date(about.get("newest", ""))
        self.needs_index = about.get("folders") != decision_index.folder_stamps(folder)
        self._nearly_all = about.get("supreme", 0) >= _NEARLY_ALL
        if self.needs_index:
            log.warning("To check cases against all of %s, run `lextrace statutes index`", folder)
        elif not self.count:
            raise SourceError(f"{folder} holds no decision, such as 민사/대법원/2012다89399.md")

    def law_names(self) -> tuple[list[str], dict[str, str]]:
        """The laws that decisions name and the statutes lack, and courts' abbreviations."""
        names = self._index.get("names", {})
        return names.get("unheld", []), names.get("short", {})

    def find(self, number: str) -> CaseRecord | Reason:
        number = usual_number(number)
        record = self._index.get(decision_index.shard(number), {}).get(number, {})
        if self.needs_index and not record:
            return Reason.NOT_INDEXED
        overruling = None
        if "overruled" in record:
            day, by = record["overruled"]
            overruling = Overruling(by, date.fromisoformat(day))
        held = [self._read(path) for path in record.get("held", ())]
        return CaseRecord(held, "cited" in record, overruling, self._nearly_all, self.newest)

    def _read(self, path: str) -> Decision:
        file = read_decision(self._folder / os.fsdecode(path.encode(errors="surrogateescape")))
        return Decision(spelt(path), file.title, file.decided, file.court, file.holding, file.text)
