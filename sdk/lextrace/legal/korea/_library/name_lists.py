"""Reads law_names.tsv and abbreviations.tsv."""

import csv
import logging
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from lextrace.legal._names import unbracketed
from lextrace.legal._sources import SourceError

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
    lines = [f"{line}\n" for line in text.splitlines()]
    try:
        for number, line in enumerate(lines[:20]):
            for delimiter in "\t,;|":
                cells = next(csv.reader([line], delimiter=delimiter))
                header = [cell.strip().lower() for cell in cells]
                if set(columns) <= set(header):
                    places = {column: header.index(column) for column in columns}
                    return list(_rows(path, lines, number + 1, delimiter, places))
    except csv.Error as error:
        raise SourceError(f"cannot read {path}: {error}") from error
    raise SourceError(f"{path} needs a header row with {' and '.join(map(repr, columns))}")


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str, places: dict[str, int]
) -> Iterator[list[str]]:
    nameless = []
    for number, row in _records(path, lines, start, delimiter):
        cells = {
            column: unbracketed(" ".join(row[place].split())) if place < len(row) else ""
            for column, place in places.items()
        }
        if all(cells.values()):
            yield list(cells.values())
        elif not cells["name"] and any(map(str.strip, row)):  # A law may have no abbreviation.
            nameless.append(number)
    if nameless:
        log.warning(
            "%s: left out %d with no name, the first on line %d; its separator is %r",
            *(path, len(nameless), nameless[0], delimiter),
        )


def _records(
    path: Path, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its line's number. One that is not well quoted ends with its line."""
    doubtful = []
    while start < len(lines):
        first, rest = start, map(lines.__getitem__, range(start, len(lines)))
        # Unless strict, a quote left open would swallow the rows after it.
        rows = csv.reader(rest, delimiter=delimiter, strict=True)
        try:
            for row in rows:
                end = first + rows.line_num
                if end - start > 1 and any(_holds_rows(cell, delimiter) for cell in row):
                    doubtful.append(start + 1)
                yield start + 1, row
                start = end
        except csv.Error:
            doubtful.append(start + 1)
            yield start + 1, _loose_cells(lines[start], delimiter)
            start += 1
    if doubtful:
        log.warning(
            "%s: check the quotation marks of %d of its rows, the first on line %d",
            *(path, len(doubtful), doubtful[0]),
        )


def _holds_rows(cell: str, delimiter: str) -> bool:
    """A quote left open may be closed by a stray one further down."""
    return "\n" in cell and (delimiter in cell or cell.count("\n") > 1)


def _loose_cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter))
    if cells[-1].endswith("\n"):  # Its quote is still open.
        cells[-1:] = cells[-1].split(delimiter)
    return cells
