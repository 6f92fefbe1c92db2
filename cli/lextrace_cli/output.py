"""What commands print."""

import re
import sys
from collections.abc import Sequence

import msgspec
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_CONTROLS = re.compile(r"[\x00-\x20\x7f-\x9f\ud800-\udfff]+")


def print_json(document: object) -> None:
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def one_line(value: object) -> str:
    """Users' text, unable to send commands to a terminal."""
    return _CONTROLS.sub(" ", str(value))


def print_table(headers: Sequence[str], rows: Sequence[Sequence[object]], *, empty: str) -> None:
    """Only the last column wraps."""
    if not rows:
        print(empty)
        return
    fixed = (Column(header, no_wrap=True) for header in headers[:-1])
    table = Table(*fixed, Column(headers[-1], overflow="fold"), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
