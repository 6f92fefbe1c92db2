"""`lextrace run`: start a Python program with the recorder on."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import lextrace
from lextrace.recorder._settings import Settings
from lextrace_collectors.errors import UserError

_PACKAGE = Path(lextrace.__file__).parent


def run(
    *command: Annotated[str, Parameter(show=False)],
    out: Path | None = None,
    endpoint: str | None = None,
    spool: Path | None = None,
    digests_only: Annotated[bool, Parameter(negative=())] = False,
) -> int:
    """Run a Python program with the recorder on, as in `lextrace run -- python app.py`.

    The program's output and exit status pass through.

    Parameters
    ----------
    out
        Write OTLP JSON Lines to this file, replacing it, instead of sending.
    endpoint
        The collector's OTLP/HTTP address. The default is the one on this machine.
    spool
        A folder that keeps spans while the collector is down.
    digests_only
        Record keyed digests in place of all client text.
    """
    if not command:
        raise UserError("name the program to run, as in: lextrace run -- python app.py")
    if shutil.which(command[0]) is None:
        hint = f"; try: lextrace run -- python {command[0]}" if command[0].endswith(".py") else ""
        raise UserError(f"{command[0]} is not a program that can be run{hint}")
    try:
        settings = Settings.resolve(endpoint, out, spool=spool, digests_only=digests_only)
        if settings.out:
            settings.out.touch(mode=0o600)
            settings.out.write_bytes(b"")
        return _become(command, _environment(settings))
    except ValueError as error:
        raise UserError(str(error)) from error
    except OSError as error:
        raise UserError(f"cannot use {error.filename or command[0]}: {error.strerror}") from error


def _environment(settings: Settings) -> dict[str, str]:
    search = [str(_PACKAGE / "recorder" / "_bootstrap"), os.environ.get("PYTHONPATH")]
    lent = [str(_PACKAGE.parent), sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    added = {
        "PYTHONPATH": os.pathsep.join(filter(None, search)),
        "LEXTRACE_LENT_PATH": os.pathsep.join(dict.fromkeys(lent)),
        "LEXTRACE_OUT": settings.out,
        "LEXTRACE_ENDPOINT": settings.endpoint,
        "LEXTRACE_RUN": "1",
        "LEXTRACE_SPOOL": settings.spool,
        "LEXTRACE_DIGESTS_ONLY": settings.digests_only,
    }
    return {**os.environ, **{name: str(value) for name, value in added.items() if value}}


def _become(command: tuple[str, ...], environment: dict[str, str]) -> int:
    """The program takes this process's place, so signals and the terminal reach it directly."""
    if os.name == "posix":
        os.execvpe(command[0], command, environment)
    return subprocess.call(command, env=environment)
