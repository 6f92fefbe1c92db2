"""The texts that commands check: one document, or one JSON object a line."""

import json
import sys
import unicodedata
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from lextrace_cli.moments import day
from lextrace_collectors.audit.documents import LARGEST_FILE, Document, read_document
from lextrace_collectors.errors import UserError


class Row(NamedTuple):
    number: int
    text: str
    as_of: date | None
    fields: dict[str, object]


def read_input(file: Path | None) -> Document:
    piped = file is None or str(file) == "-"
    name = "standard input" if piped else str(file)
    try:
        with file.open("rb") if file and not piped else sys.stdin.buffer as stream:
            return read_document(stream.read(LARGEST_FILE + 1), name)
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}") from error


def rows(content: str) -> Iterator[Row]:
    for number, line in enumerate(content.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line.removeprefix("\ufeff"))  # Files joined by `cat` keep theirs.
        except json.JSONDecodeError as error:
            raise UserError(
                f"line {number} is not JSON: {error.msg} (column {error.colno}); "
                '--jsonl takes one {"text": ...} a line'
            ) from error
        except (ValueError, RecursionError) as error:
            raise UserError(f"line {number} is not JSON: {error}") from error
        if not isinstance(row, dict) or not isinstance(row.get("text"), str):
            raise UserError(f'line {number} has no "text" string')
        text = row["text"].encode(errors="replace").decode()  # JSON can hold half a character.
        as_of = day(f'"as_of" of line {number}', str(row["as_of"])) if row.get("as_of") else None
        yield Row(number, unicodedata.normalize("NFC", text), as_of, row)
