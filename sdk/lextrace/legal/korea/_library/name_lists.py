"""Reads law_names.tsv and abbreviations.tsv."""

import csv
import logging
import re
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
        return list(_rows(path, text.splitlines(keepends=True), columns))
    except FileNotFoundError:
        return []
    except UnicodeDecodeError as error:
        raise SourceError(f"{path} is not UTF-8: save it in that encoding") from error
    except (OSError, csv.Error) as error:
        raise SourceError(f"cannot read {path}: {error}") from error


def _rows(path: Path, lines: list[str], columns: tuple[str, ...]) -> Iterator[list[str]]:
    wanted = f"{path} needs a header row with {' and '.join(map(repr, columns))}"
    words = ({word.strip(' "\n').lower() for word in re.split("[\t,;|]", line)} for line in lines)
    headers = (number for number, found in enumerate(words) if found.issuperset(columns))
    if (start := next(headers, None)) is None:
        raise SourceError(wanted)
    alone = lines[start].strip().strip('"').lower() in columns
    delimiter = "\t" if alone else csv.Sniffer().sniff(lines[start], "\t,;|").delimiter
    rows = csv.reader(lines[start:], delimiter=delimiter)
    header = [cell.strip().lower() for cell in next(rows)]
    if not {*columns} <= {*header}:
        raise SourceError(wanted)
    nameless, number = [], start + 2
    for row in rows:
        if any("\n" in cell and (delimiter in cell or cell.count("\n") > 1) for cell in row):
            raise SourceError(f"{path}: close the quotation mark on line {number}")
        cells = dict(zip(header, (unbracketed(" ".join(c.split())) for c in row), strict=False))
        if all(map(cells.get, columns)):
            yield [cells[column] for column in columns]
        elif not cells.get("name") and any(cells.values()):  # A law may have no abbreviation.
            nameless.append(number)
        number = start + rows.line_num + 1
    if nameless:
        log.warning(
            "%s: left out %d with no name, the first on line %d; its separator is %r",
            *(path, len(nameless), nameless[0], delimiter),
        )
