"""Reads the history of a git clone. It writes nothing there and never uses the network."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from lextrace.legal._sources import SourceError

NO_GIT = "git is not installed, and the library's history is kept with it"
_SETTINGS = (
    "protocol.allow=never",  # A partial clone would otherwise fetch what it lacks.
    "core.packedGitLimit=192m",
    "core.packedGitWindowSize=32m",
    "core.quotePath=false",
    "log.showSignature=false",
    "log.showRoot=true",
)


class Change(NamedTuple):
    """A file as one commit left it."""

    path: str
    blob: str
    committed: date


def environment() -> dict[str, str]:
    """Inside a git hook these variables name the user's own repository."""
    own = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
    return {name: value for name, value in os.environ.items() if name not in own}


class Clone:
    def __init__(self, folder: Path) -> None:
        self._git = folder / ".git"
        settings = (part for setting in _SETTINGS for part in ("-c", setting))
        self._command = ["git", f"--git-dir={self._git}", *settings]

    def head(self) -> str | None:
        """None if the folder is no clone, or has no commit."""
        if not self._git.exists():
            return None
        found = self._run("rev-parse", "--quiet", "--verify", "HEAD^{commit}")
        return found.decode().strip() if found else None

    def commits(self, span: str, most: int = -1) -> int:
        counted = self._run("rev-list", "--count", "--first-parent", f"--max-count={most}", span)
        return int(counted or 0)

    def descends(self, head: str, earlier: str) -> bool:
        return self._run("merge-base", "--is-ancestor", earlier, head) is not None

    def changes(self, span: str) -> Iterator[list[Change]]:
        """For each commit, newest first, the files that it added or changed."""
        options = ("--raw", "--no-abbrev", "--no-renames", "--no-color", "--first-parent", "-m")
        with self._start("log", *options, "--format=%as", span, "--") as process:
            assert process.stdout
            day, files = None, list[Change]()
            for line in map(_text, process.stdout):
                if line.startswith(":") and day:
                    facts, _, path = line.partition("\t")
                    if not facts.endswith("D"):
                        files.append(Change(path, facts.split()[3], day))
                elif line:
                    if day:
                        yield files
                    day, files = date.fromisoformat(line), []
            if day:
                yield files
        if process.returncode:
            raise SourceError(f"git cannot read the history of {self._git.parent}")

    def blob(self, name: str) -> bytes | None:
        return self._run("cat-file", "blob", name)

    def blobs(self, names: Iterable[str]) -> Iterator[bytes | None]:
        """Each in turn, through one process. None for one that the clone lacks."""
        with tempfile.TemporaryFile() as asked:
            asked.writelines(f"{name}\n".encode() for name in names)
            asked.seek(0)
            with self._start("cat-file", "--batch", "--buffer", stdin=asked.fileno()) as process:
                assert process.stdout
                while facts := process.stdout.readline().split():
                    yield process.stdout.read(int(facts[2]) + 1) if len(facts) == 3 else None
        if process.returncode:
            raise SourceError(f"git cannot read the files of {self._git.parent}")

    def _run(self, *arguments: str) -> bytes | None:
        with self._start(*arguments) as process:
            output, _ = process.communicate()
        return None if process.returncode else output

    def _start(self, *arguments: str, stdin: int = subprocess.DEVNULL) -> "subprocess.Popen[bytes]":
        try:
            return subprocess.Popen(
                [*self._command, *arguments],
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment(),
            )
        except FileNotFoundError:
            raise SourceError(NO_GIT) from None


def _text(line: bytes) -> str:
    return line.decode(errors="replace").rstrip("\n")
