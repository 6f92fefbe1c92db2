"""`lextrace export`"""

import gzip
import os
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from lextrace_cli.options import DEFAULT_STORE, StoreFlags
from lextrace_collectors.errors import UserError
from lextrace_collectors.otlp.to_json import to_json
from lextrace_collectors.store import Store


def export(*trace_ids: str, out: Path | None = None, store: StoreFlags = DEFAULT_STORE) -> None:
    """Write spans and logs as OTLP JSON Lines, which import again unchanged.

    Parameters
    ----------
    trace_ids
        The traces' ids, or the beginnings of them. By default, every trace.
    out
        The file to write, gzipped if its name ends in .gz. By default, standard output.
    """
    with Store(store.location) as opened:
        if out and opened.db.path and out.resolve() == opened.db.path.resolve():
            raise UserError(f"{out} is the store itself; choose another --out")
        chosen = dict.fromkeys(_resolve(opened, trace_id) for trace_id in trace_ids)
        lines = (
            to_json(segment) + b"\n"
            for trace_id in chosen or opened.evidence.trace_ids()
            for segment in opened.evidence.segments(trace_id)
        )
        try:
            if out:
                _save(lines, out)
            else:
                _print(lines)
        except OSError as error:
            raise UserError(f"cannot write {out or 'the export'}: {error.strerror}") from error


def _resolve(store: Store, trace_id: str) -> str:
    """A whole id also finds a trace that is not analysed yet."""
    whole = trace_id.lower()
    return whole if store.evidence.segments(whole) else store.traces.resolve(trace_id)


def _print(lines: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(lines)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has all it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _save(lines: Iterable[bytes], out: Path) -> None:
    """The file appears whole or not at all, and like the store only its owner can read it."""
    if out.exists() and not out.is_file():
        raise UserError(f"{out} is not a file; choose another --out")
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        draft = Path(folder, out.name)
        draft.touch(mode=0o600)
        with gzip.open(draft, "wb", 6) if out.suffix == ".gz" else draft.open("wb") as file:
            file.writelines(lines)
        draft.replace(out)
