"""Runs a module for as long as the parent lives: `python -m <this> MODULE`.

The parent holds the other end of a pipe. The system closes it however the parent ends,
`kill -9` included.
"""

import os
import runpy
import signal
import sys
import threading
import time

GRACE_SECONDS = 3


def _take_pipe() -> int:
    """Moves the pipe off standard input.

    On Windows, loading numpy inspects standard input, and hangs while a thread waits to read it.
    """
    pipe, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return pipe


def _follow_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_follow_parent, args=[_take_pipe()], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
