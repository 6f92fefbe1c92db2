"""`lextrace copy`"""

import shutil
from collections import Counter

from rich.console import Console

from lextrace_collectors.ingest.redaction import key_file
from lextrace_collectors.store import Store


def copy(source: str, target: str, /) -> None:
    """Copy a store into a new one: evidence, records, keys and all that is derived.

    Parameters
    ----------
    source
        An SQLite file or a postgresql:// URL. It is left as it is.
    target
        A new SQLite file or an empty PostgreSQL database.
    """
    copied: Counter[str] = Counter()
    with (
        Store(source, read_only=True) as old,
        Store(target) as new,
        Console(stderr=True).status("") as status,
    ):

        def advance(table: str, rows: int) -> None:
            copied[table] += rows
            status.update(f"Copying {table}: {copied[table]:,} rows")

        old.copy_to(new, advance)
        key, new_key = key_file(old), key_file(new)
    if key and key.exists():
        if new_key:
            shutil.copy(key, new_key)
        else:
            print(f"Set LEXTRACE_REDACTION_KEY to the contents of {key} wherever the copy is used.")
    print(f"Copied {copied['traces']:,} traces and {copied['records']:,} records to {new.name}.")
