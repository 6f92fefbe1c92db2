"""Keeps a folder the same as a public git repository, whatever is done to that one's history."""

import re
import subprocess
from collections import deque
from pathlib import Path

from lextrace.legal._sources import SourceError
from lextrace.legal.korea._library.archive import Progress, quietly
from lextrace.legal.korea._library.git import NO_GIT, environment

_MARK = "lextrace-mirror"
_PROGRESS = re.compile(r"(Receiving objects|Resolving deltas|Updating files): +\d+% \((\d+)/(\d+)")
_STAGES = {"Receiving objects": "download", "Resolving deltas": "unpack", "Updating files": "write"}
_SETTINGS = ("gc.autoDetach=false", "maintenance.autoDetach=false", "core.autocrlf=false")
_PASSWORD = re.compile(r"(?<=://)[^/@\s]+@")


def is_mirror(folder: Path) -> bool:
    return (folder / ".git" / _MARK).exists()


def mirror(
    repository: str, folder: Path, progress: Progress = quietly, *, history: bool = True
) -> None:
    """Make or update the folder. The caller sees to it that only one process does so at a time.

    A first copy is made beside the folder and then moved there. An update changes no file before
    everything has been downloaded. So a run that is cut short leaves what was there usable, and
    the next one finishes the job.
    """
    try:
        if is_mirror(folder):
            _update(repository, folder, progress, history)
            return
        if folder.exists() and any(folder.iterdir()):
            raise SourceError(
                f"{folder} has files that `statutes sync --all` did not put there, and would lose "
                "them; name a new folder, or none"
            )
        unfinished = folder.with_name(f".{folder.name}.unfinished")
        unfinished.mkdir(parents=True, exist_ok=True)
        _git(unfinished, progress, "init", "--quiet")
        (unfinished / ".git" / _MARK).touch()
        _update(repository, unfinished, progress, history)
        unfinished.replace(folder)
    except OSError as error:
        raise SourceError(f"cannot write {folder}: {error}") from error


def _update(repository: str, folder: Path, progress: Progress, history: bool) -> None:
    git = folder / ".git"
    for left in (*git.glob("*.lock"), *git.glob("refs/**/*.lock"), *git.glob("objects/pack/tmp_*")):
        left.unlink()  # By a run that was killed.
    source = str(Path(repository).resolve()) if Path(repository).is_dir() else repository
    depth = () if history else ("--depth=1",)
    _git(
        folder, progress, "fetch", "--progress", "--no-tags", *depth, "--", source, "+HEAD:upstream"
    )
    _git(folder, progress, "checkout", "--progress", "--force", "-B", "library", "upstream", "--")


def _git(folder: Path, progress: Progress, *arguments: str) -> None:
    settings = (part for setting in _SETTINGS for part in ("-c", setting))
    said = deque[str](maxlen=6)
    try:
        process = subprocess.Popen(
            ["git", *settings, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=environment() | {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"},
        )
    except FileNotFoundError:
        raise SourceError(NO_GIT) from None
    with process:
        try:
            for line in process.stdout or ():
                if match := _PROGRESS.match(line):
                    progress(_STAGES[match[1]], int(match[2]), int(match[3]))
                elif line.startswith(("fatal", "error")):
                    said.append(line.strip())
        except KeyboardInterrupt:
            process.terminate()
            raise
    if process.returncode:
        cause = _PASSWORD.sub("", "; ".join(said)) or f"it ended with status {process.returncode}"
        raise SourceError(f"git {arguments[0]} failed: {cause}")
