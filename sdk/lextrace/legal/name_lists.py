"""Reads law_names.tsv and abbreviations.tsv."""

import csv
import unicodedata
from pathlib import Path

from lextrace.legal.sources import SourceError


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
                    # Or else a quote left open would swallow the rows after it.
                    rows = csv.reader(lines[number + 1 :], delimiter=delimiter, strict=True)
                    places = [header.index(column) for column in columns]
                    whole = (row for row in rows if len(row) > max(places))
                    picked = ([" ".join(row[place].split()) for place in places] for row in whole)
                    return [row for row in picked if all(row)]
    except csv.Error as error:
        raise SourceError(f"cannot read {path}: {error}; check its quotation marks") from error
    raise SourceError(f"{path} needs a header row with {' and '.join(map(repr, columns))}")
