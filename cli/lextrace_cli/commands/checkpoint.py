"""`lextrace checkpoint`"""

import sys

from lextrace_cli.options import (
    DEFAULT_SIGNING,
    DEFAULT_STORE,
    SigningFlags,
    StoreFlags,
)
from lextrace_collectors.crypto import signing
from lextrace_collectors.store import Store


def checkpoint(*, store: StoreFlags = DEFAULT_STORE, key: SigningFlags = DEFAULT_SIGNING) -> int:
    """Verify the store, then print its chains' heads, signed. Keep the output elsewhere."""
    with Store(store.location, read_only=True) as opened:
        result = opened.verify()
    if not result.intact:
        print("lextrace: the store was altered, and is not signed; run verify", file=sys.stderr)
        return 1
    heads = [head._asdict() for head in result.heads]
    sys.stdout.buffer.write(signing.sign(key, "checkpoint", {"heads": heads}))
    return 0
