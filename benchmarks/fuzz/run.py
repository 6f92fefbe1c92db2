"""Feeds damaged input to the parsers, and lists each distinct way in which they fail.

    python benchmarks/fuzz/run.py [TARGET...] [--seconds N] [--seed N] [--traces FOLDER]

A failure is an undocumented exception, a hang or a broken property. The shortest input for each is
saved, and `--replay FILE` runs it again with its traceback. The exit status is 1 if there was any.
"""

import argparse
import logging
import os
import random
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from basis import Broken
from files import Bundles, Traces
from legal import Citations, Replies, Statutes
from streams import Assembler, Streams

HANG_SECONDS = 5
KINDS = (Traces, Streams, Assembler, Citations, Statutes, Replies, Bundles)
TARGETS = {kind.__name__.lower(): kind for kind in KINDS}


class Hang(BaseException):
    """No `except Exception` may swallow it."""


def hang(*_):
    raise Hang


def failure_of(target, data):
    """What went wrong and the last place in lextrace that it passed, or None."""
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        target.run(data)
    except Broken as error:
        return f"untrue: {error}"
    except (Exception, Hang) as error:  # noqa: BLE001
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if "/lextrace" in frame.filename] or frames
        place = Path(*Path(own[-1].filename).parts[-2:])
        return f"{type(error).__name__} at {place}:{own[-1].lineno}"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return None


def fuzz(name, target, options):
    rng, failures, tried = random.Random(options.seed), {}, 0
    deadline = time.process_time() + options.seconds
    while time.process_time() < deadline:
        data = target.make(rng)
        tried += 1
        if failure := failure_of(target, data):
            failures[failure] = min(failures.get(failure, data), data, key=len)
    print(f"{name}: {tried:,} inputs in {options.seconds:g} s, {len(failures)} distinct failures")
    folder = Path(tempfile.mkdtemp(prefix="lextrace-fuzz-")) if failures else None
    for number, (failure, data) in enumerate(sorted(failures.items()), 1):
        (path := folder / f"{name}.{number}").write_bytes(data)
        print(f"  {failure}  {path}")
    return len(failures)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU time for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--traces", type=Path, help="a folder of more *.otlp.json to start from")
    parser.add_argument("--replay", type=Path, help="a saved input")
    options = parser.parse_args()
    names = [options.replay.stem] if options.replay else options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    os.environ["LEXTRACE_STRICT"] = "1"  # The recorder would only log its errors.
    logging.disable()
    signal.signal(signal.SIGVTALRM, hang)
    failures = 0
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            target = TARGETS[name](options, Path(scratch))
            if options.replay:
                target.run(options.replay.read_bytes())
            else:
                failures += fuzz(name, target, options)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
