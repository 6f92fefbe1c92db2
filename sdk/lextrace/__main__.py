"""`python -m lextrace run`, for an environment that has only the SDK."""

import argparse
import sys
from pathlib import Path

from lextrace.recorder._launch import LaunchError, launch


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m lextrace",
        epilog="The other commands come with the whole product, as `lextrace`.",
    )
    run = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "run",
        help="run a Python program with the recorder on",
        usage="python -m lextrace run [OPTIONS] -- python app.py",
    )
    run.add_argument("--out", type=Path, help="write OTLP JSON Lines to this file, replacing it")
    run.add_argument("--endpoint", help="the collector's OTLP/HTTP address")
    run.add_argument("--spool", type=Path, help="a folder for spans while the collector is down")
    run.add_argument("--digests-only", action="store_true", help="record no client text")
    run.add_argument("command", nargs=argparse.REMAINDER, help="the program and its arguments")
    options = vars(parser.parse_args())
    command = options.pop("command")
    try:
        return launch(command[1:] if command[:1] == ["--"] else command, **options)
    except LaunchError as error:
        print(f"lextrace: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
