"""Runs a module for as long as the parent lives: `python -m <this> MODULE`.

The parent holds the other end of standard input. The system closes it however the parent ends,
`kill -9` included.
"""

import os
import runpy
import signal
import sys
import threading
import time

GRACE_SECONDS = 3


def _follow_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_follow_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
