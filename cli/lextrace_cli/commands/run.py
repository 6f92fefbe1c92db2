"""`lextrace run`: start a Python program with the recorder on."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from lextrace.recorder._launch import LaunchError, launch
from lextrace_collectors.errors import UserError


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
    try:
        return launch(command, out=out, endpoint=endpoint, spool=spool, digests_only=digests_only)
    except LaunchError as error:
        raise UserError(str(error)) from error
