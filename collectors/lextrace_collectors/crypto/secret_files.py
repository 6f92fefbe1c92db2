"""Secrets that lextrace makes for itself, so that nothing needs setting up."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from lextrace_collectors.errors import UserError


def read_or_create(path: Path, make: Callable[[], bytes]) -> bytes:
    """Only its owner can read the file. Of two processes that make it at once, one wins."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name(f".{path.name}.lock")):
                if not path.exists():
                    _write(path, make())
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot use the key file {path}: {error.strerror}") from error


def _write(path: Path, secret: bytes) -> None:
    """The file appears whole or not at all."""
    handle, draft = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(handle, "wb") as file:
        file.write(secret)
        file.flush()
        os.fsync(handle)
    Path(draft).replace(path)
