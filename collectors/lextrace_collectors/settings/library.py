"""Where the library of statutes and decisions is kept, and where it comes from."""

from dataclasses import dataclass
from pathlib import Path

import platformdirs


@dataclass(frozen=True, kw_only=True)
class SyncSettings:
    statutes_url: str = "https://raw.githubusercontent.com/legalize-kr/legalize-kr/main"
    """Where single laws are downloaded from: the root of a legalize-kr repository's files."""

    statutes_repository: str = "https://github.com/legalize-kr/legalize-kr.git"
    """The git repository that --all takes the statutes from."""

    precedents_repository: str = "https://github.com/legalize-kr/precedent-kr.git"
    """The git repository that --all takes the decisions from."""


class LibraryPaths:
    """The places in the user's data folder."""

    def __init__(self) -> None:
        self.root = platformdirs.user_data_path("lextrace") / "library"
        self.statutes = self.root / "statutes"
        self.precedents = self.root / "precedents"
        self.chosen_laws = self.root / "chosen-laws"  # Those that were synced by name.
        self.indexes = self.root / "indexes"

    def folders(
        self, statutes: Path | None, precedents: Path | None
    ) -> tuple[Path | None, Path | None]:
        """The folders that the user named and, for any that they did not, the synced one."""
        synced = (path for path in (self.statutes, self.chosen_laws) if any(path.glob("kr/*")))
        own = self.precedents if self.precedents.is_dir() else None
        return statutes or next(synced, None), precedents or own
