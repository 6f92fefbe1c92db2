"""File names and change stamps."""

import os
import unicodedata
from pathlib import Path

Stamp = tuple[int, int] | None


def spelt(file_name: str) -> str:
    """Composed Hangul. Under an ASCII locale, Python hands over a Korean name as escaped bytes."""
    decoded = file_name.encode(errors="surrogateescape").decode(errors="replace")
    return unicodedata.normalize("NFC", decoded)


def stamp(path: Path | str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 - Making a Path costs more than the call.
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
