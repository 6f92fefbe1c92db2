"""A bounded folder of batches that wait for the collector. Processes may share it."""

import os
import time
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

_SUFFIX = ".otlp.json"


class Spool:
    def __init__(self, folder: Path, limit: int) -> None:
        self._folder = folder
        self._limit = limit

    def keep(self, batch: bytes) -> bool:
        """False if it is full or cannot be written. What it holds is never given up for more."""
        path = self._folder / f"{time.time_ns():020}-{os.getpid()}{_SUFFIX}"
        partial = path.with_suffix(".partial")
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._size() + len(batch) > self._limit:
                return False
            partial.touch(mode=0o600)
            partial.write_bytes(batch)
            partial.rename(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()
            return False
        return True

    def waiting(self, but: Set[Path]) -> Iterator[tuple[Path, bytes]]:
        """Oldest first. Two processes may send one batch; the collector drops the repeat."""
        for path in sorted(set(self._folder.glob(f"*{_SUFFIX}")) - but):
            with suppress(FileNotFoundError):
                yield path, path.read_bytes()

    def _size(self) -> int:
        size = 0
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                size += path.stat().st_size
        return size
