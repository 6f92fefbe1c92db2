"""Secrets that lextrace makes for itself, so that nothing needs setting up."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lextrace_collectors.errors import UserError


def read_or_create(path: Path, make: Callable[[], bytes]) -> bytes:
    """Only its owner can read the file. Of two processes that make it at once, one wins."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
                draft.write(make())
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    path.hardlink_to(draft.name)
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot use the key file {path}: {error.strerror}") from error
