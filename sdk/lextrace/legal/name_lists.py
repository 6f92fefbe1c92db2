"""Reads law_names.tsv and abbreviations.tsv."""

import csv
import logging
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from lextrace.legal.names import unbracketed
from lextrace.legal.sources import SourceError

log = logging.getLogger(__name__)


def read_columns(path: Path, *columns: str) -> list[list[str]]:
    """The named columns of each row that has them all; nothing if there is no such file."""
    try:
        text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        raise SourceError(f"{path} is not UTF-8: save it in that encoding") from error
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    lines = text.splitlines(keepends=True)
    try:
        for number, line in enumerate(lines[:20]):
            for delimiter in "\t,;|":
                cells = next(csv.reader([line], delimiter=delimiter))
                header = [cell.strip().lower() for cell in cells]
                if set(columns) <= set(header):
                    places = {column: header.index(column) for column in columns}
                    body = [""] * (number + 1) + lines[number + 1 :]  # Keeps the lines' numbers.
                    return list(_rows(path, body, delimiter, places))
    except csv.Error as error:
        raise SourceError(f"cannot read {path}: {error}; check its quotation marks") from error
    raise SourceError(f"{path} needs a header row with {' and '.join(map(repr, columns))}")


def _rows(
    path: Path, lines: Iterable[str], delimiter: str, places: dict[str, int]
) -> Iterator[list[str]]:
    # Unless strict, a quote left open would swallow the rows after it.
    rows = csv.reader(lines, delimiter=delimiter, strict=True)
    nameless = []
    for row in rows:
        cells = {
            column: unbracketed(" ".join(row[place].split())) if place < len(row) else ""
            for column, place in places.items()
        }
        if all(cells.values()):
            yield list(cells.values())
        elif not cells["name"] and any(map(str.strip, row)):  # A law may have no abbreviation.
            nameless.append(rows.line_num)
    if nameless:
        log.warning(
            "%s: left out %d with no name, the first on line %d; its separator is %r",
            *(path, len(nameless), nameless[0], delimiter),
        )
