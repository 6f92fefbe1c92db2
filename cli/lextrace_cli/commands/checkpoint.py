"""`lextrace checkpoint`"""

import sys

from lextrace_cli.opening import existing_store
from lextrace_cli.options import (
    DEFAULT_SIGNING,
    DEFAULT_STORE,
    SigningFlags,
    StoreFlags,
)
from lextrace_collectors.crypto import signing
from lextrace_collectors.store.ledger.verification import verify


def checkpoint(*, store: StoreFlags = DEFAULT_STORE, key: SigningFlags = DEFAULT_SIGNING) -> int:
    """Verify the store, then print its chains' heads, signed. Keep the output elsewhere."""
    with existing_store(store.location) as opened:
        result = verify(opened.db)
    if not result.intact:
        print("lextrace: the store was altered, and is not signed; run verify", file=sys.stderr)
        return 1
    heads = [head._asdict() for head in result.heads]
    sys.stdout.buffer.write(signing.sign(key, "checkpoint", {"heads": heads}))
    return 0
